// A .npy file is a magic string, a version, a length, a Python dictionary literal, and the data.
#include "client/cli/io/npy.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, VERSION_END = MAGIC_BYTES + 2, WORD_BYTES = 16 };

#define refuse(error, ...) error_raise(error, NUFFT_ERROR_ARGUMENT, __VA_ARGS__)

typedef struct cursor {
  const unsigned char *at, *end;
} cursor;

static void skip_spaces(cursor *text) {
  while (text->at < text->end && isspace(*text->at)) text->at++;
}

static bool take(cursor *text, const char *token) {
  skip_spaces(text);
  size_t length = strlen(token);
  if ((size_t)(text->end - text->at) < length || memcmp(text->at, token, length) != 0) return false;
  text->at += length;
  return true;
}

static bool take_string(cursor *text, char word[WORD_BYTES]) {
  if (!take(text, "'") && !take(text, "\"")) return false;
  unsigned char quote = text->at[-1];
  for (int length = 0; length < WORD_BYTES && text->at < text->end; length++) {
    unsigned char letter = *text->at++;
    if (!isprint(letter)) return false;
    word[length] = (char)(letter == quote ? 0 : letter);
    if (letter == quote) return true;
  }
  return false;
}

static bool take_size(cursor *text, int64_t *size) {
  skip_spaces(text);
  const unsigned char *start = text->at;
  for (*size = 0; text->at < text->end && isdigit(*text->at); text->at++)
    if (__builtin_mul_overflow(*size, 10, size) ||
        __builtin_add_overflow(*size, *text->at - '0', size))
      return false;
  if (text->at == start) return false;
  take(text, "L"); // Python 2 marked long integers
  return true;
}

static bool take_shape(cursor *text, npy_shape *shape) {
  if (!take(text, "(")) return false;
  for (shape->rank = 0; !take(text, ")");) {
    if (shape->rank == NPY_MAX_RANK || !take_size(text, &shape->sizes[shape->rank++])) return false;
    if (!take(text, ",")) return take(text, ")");
  }
  return true;
}

static int parse_dtype(cursor *text, npy_array *array, error_record *error) {
  static const char *const known[] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2",
                                      "u4", "u8", "f2", "f4", "f8", "c8", "c16"};
  char word[WORD_BYTES];
  if (take(text, "["))
    return refuse(error, "it holds records with named fields; save each field as its own array");
  if (!take_string(text, word) || !word[0])
    return refuse(error, "its header has a malformed dtype");
  const char *name = strchr("<>=|", word[0]) ? word + 1 : word;
  if (name[0] == 'O')
    return refuse(error, "it holds pickled Python objects, which are never loaded; "
                         "save an array of numbers");
  for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
    if (strcmp(name, known[i])) continue;
    array->kind = name[0];
    array->part_bytes = (int)strtol(name + 1, NULL, 10) / (name[0] == 'c' ? 2 : 1);
    array->swapped = word[0] == '>';
    return NUFFT_OK;
  }
  bool is_long = !strcmp(name, "f16") || !strcmp(name, "c32"); // laid out as its machine has it
  return refuse(error,
                "its dtype is '%s', but must be bool, an integer, float16, float32, float64, "
                "complex64 or complex128%s",
                word, is_long ? "; subtract any large offset, and then round it to doubles" : "");
}

static int parse_dictionary(cursor *text, npy_array *array, bool *fortran, error_record *error) {
  bool has_order = false, has_shape = false;
  bool sound = take(text, "{");
  while (sound && !take(text, "}")) {
    char key[WORD_BYTES];
    sound = take_string(text, key) && take(text, ":");
    if (sound && !strcmp(key, "descr")) {
      int status = parse_dtype(text, array, error);
      if (status) return status;
    } else if (sound && !strcmp(key, "fortran_order")) {
      *fortran = take(text, "True");
      sound = has_order = *fortran || take(text, "False");
    } else if (sound && !strcmp(key, "shape")) {
      sound = has_shape = take_shape(text, &array->shape);
    } else {
      sound = false;
    }
    take(text, ",");
  }
  skip_spaces(text);
  if (sound && text->at == text->end && array->kind && has_order && has_shape) return NUFFT_OK;
  return refuse(error,
                "its header is malformed: it must give descr, fortran_order and a shape of at "
                "most %d axes",
                NPY_MAX_RANK);
}

static int refuse_foreign(const unsigned char *bytes, size_t size, error_record *error) {
  if (size >= 2 && !memcmp(bytes, "PK", 2))
    return refuse(error, "it is an .npz archive; unzip it and name one of the .npy files inside");
  if (size >= 2 && bytes[0] == 0x80 && bytes[1] >= 2 && bytes[1] <= 5)
    return refuse(error, "it is a pickle, which is never loaded; write it with numpy.save");
  return refuse(error, "it is not a .npy file; write it with numpy.save");
}

static int find_header(const unsigned char *bytes, size_t size, cursor *text, error_record *error) {
  if (size == 0) return refuse(error, "it is empty");
  if (memcmp(bytes, magic, size < MAGIC_BYTES ? size : MAGIC_BYTES) != 0)
    return refuse_foreign(bytes, size, error);
  if (size >= VERSION_END) {
    int major = bytes[MAGIC_BYTES], minor = bytes[MAGIC_BYTES + 1];
    if (major < 1 || major > 3 || minor)
      return refuse(error, "its format version is %d.%d, but must be 1.0, 2.0 or 3.0", major,
                    minor);
    size_t start = VERSION_END + (major == 1 ? 2 : 4), length = 0;
    for (size_t i = start; size >= start && i > VERSION_END; i--)
      length = length << 8 | bytes[i - 1];
    if (size >= start && size - start >= length) {
      *text = (cursor){bytes + start, bytes + start + length};
      return NUFFT_OK;
    }
  }
  return refuse(error, "it is truncated: it ends inside its header, after %zu bytes", size);
}

int npy_parse(const void *bytes, size_t size, npy_array *array, error_record *error) {
  *array = (npy_array){0};
  cursor text;
  bool fortran = false;
  int status = find_header(bytes, size, &text, error);
  if (!status) status = parse_dictionary(&text, array, &fortran, error);
  if (status) return status;

  const npy_shape *shape = &array->shape;
  if (npy_shape_count(shape) < 0)
    return refuse(error, "its shape %s is too large", npy_format_shape(shape).text);
  int64_t needed = array->kind == 'c' ? 2 * array->part_bytes : array->part_bytes;
  for (int i = 0; i < shape->rank; i++) {
    int axis = fortran ? i : shape->rank - 1 - i;
    array->strides[axis] = needed;
    needed *= shape->sizes[axis];
  }
  array->data = text.end;
  int64_t present = (const unsigned char *)bytes + size - array->data;
  if (present < needed)
    return refuse(error, "it is truncated: shape %s needs %lld bytes of data, but it has %lld",
                  npy_format_shape(shape).text, (long long)needed, (long long)present);
  if (present > needed)
    return refuse(error, "it has %lld bytes after its array; save each array in its own file",
                  (long long)(present - needed));
  return NUFFT_OK;
}

int64_t npy_shape_count(const npy_shape *shape) {
  // An empty axis does not excuse the others, whose products are still used as strides.
  int64_t product = 1;
  bool empty = false;
  for (int axis = 0; axis < shape->rank; axis++) {
    if (shape->sizes[axis] > JOB_MAX_ARRAY_BYTES / product) return -1;
    empty |= shape->sizes[axis] == 0;
    product *= shape->sizes[axis] ? shape->sizes[axis] : 1;
  }
  return empty ? 0 : product;
}

bool npy_shape_ends_in(const npy_shape *shape, const npy_shape *end) {
  return shape->rank >= end->rank && memcmp(shape->sizes + shape->rank - end->rank, end->sizes,
                                            end->rank * sizeof *end->sizes) == 0;
}

npy_shape_text npy_format_shape(const npy_shape *shape) {
  npy_shape_text result = {"("};
  int length = 1;
  for (int axis = 0; axis < shape->rank; axis++)
    length += snprintf(result.text + length, sizeof result.text - length, "%s%lld",
                       axis ? ", " : "", (long long)shape->sizes[axis]);
  snprintf(result.text + length, sizeof result.text - length, shape->rank == 1 ? ",)" : ")");
  return result;
}

const char *npy_dtype(nufft_type element) {
  static const char *const dtypes[ELEMENT_TYPE_COUNT] = {
      [NUFFT_FLOAT32] = "f4",     [NUFFT_FLOAT64] = "f8", [NUFFT_COMPLEX64] = "c8",
      [NUFFT_COMPLEX128] = "c16", [NUFFT_FLOAT16] = "f2", [NUFFT_UINT32] = "u4",
      [NUFFT_UINT64] = "u8",      [NUFFT_INT64] = "i8"};
  return dtypes[element];
}

nufft_type npy_type(const npy_array *array) {
  nufft_type type = 0;
  while (type < NUFFT_INT64 && !(npy_dtype(type) && *npy_dtype(type) == array->kind &&
                                 element_bytes(element_part(type)) == array->part_bytes))
    type++;
  return type;
}

size_t npy_format_header(const npy_shape *shape, nufft_type element,
                         char header[NPY_HEADER_BYTES]) {
  enum { TEXT_START = VERSION_END + 2, ALIGNMENT = 64 };
  size_t used = TEXT_START + snprintf(header + TEXT_START, NPY_HEADER_BYTES - TEXT_START,
                                      "{'descr': '<%s', 'fortran_order': False, 'shape': %s, }",
                                      npy_dtype(element), npy_format_shape(shape).text);
  size_t total = (used / ALIGNMENT + 1) * ALIGNMENT, length = total - TEXT_START;
  memset(header + used, ' ', total - used);
  header[total - 1] = '\n';
  const unsigned char version_and_length[] = {1, 0, length & 0xFF, length >> 8};
  memcpy(header, magic, MAGIC_BYTES);
  memcpy(header + MAGIC_BYTES, version_and_length, sizeof version_and_length);
  return total;
}
