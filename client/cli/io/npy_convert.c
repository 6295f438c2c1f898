// Any numeric dtype, byte order and strides, to dense numbers in C order.
#include "client/cli/io/npy.h"

#include "core/base/fp16.h"

#include <math.h>
#include <string.h>

// Elements converted at a time. A transposition keeps this many lines of its source in the cache.
enum { RUN = 128 };

// Each number's bits, on a little-endian host. Inlined, so that the copy becomes a plain load.
static inline void load_bits(const unsigned char *from, int64_t stride, int count, int bytes,
                             bool swapped, uint64_t *bits) {
  for (int i = 0; i < count; i++) {
    uint64_t word = 0;
    memcpy(&word, from + i * stride, bytes);
    bits[i] = swapped ? __builtin_bswap64(word) >> (64 - 8 * bytes) : word;
  }
}

// False if one was rounded.
static bool decode_integers(const npy_array *array, const uint64_t *bits, int count,
                            double *values) {
  uint64_t sign_bit = array->kind == 'i' ? (uint64_t)1 << (8 * array->part_bytes - 1) : 0;
  bool exact = true;
  for (int i = 0; i < count; i++) {
    bool negative = bits[i] & sign_bit;
    uint64_t magnitude = negative ? 2 * sign_bit - bits[i] : bits[i];
    if (magnitude >> 53 && (magnitude >> __builtin_ctzll(magnitude)) >> 53) exact = false;
    values[i] = negative ? -(double)magnitude : (double)magnitude;
  }
  return exact;
}

static bool decode(const npy_array *array, const uint64_t *bits, int count, double *values) {
  if (array->kind != 'f' && array->kind != 'c') return decode_integers(array, bits, count, values);
  if (array->part_bytes == 8)
    memcpy(values, bits, count * sizeof *values);
  else if (array->part_bytes == 4)
    for (int i = 0; i < count; i++) values[i] = (fp16_word){(uint32_t)bits[i]}.value;
  else
    for (int i = 0; i < count; i++) values[i] = fp16_widen((uint16_t)bits[i]);
  return true;
}

static bool store_words(const npy_array *array, const uint64_t *bits, int count, nufft_type element,
                        void *dense, int64_t first) {
  uint64_t forbidden = element == NUFFT_UINT32 ? ~(uint64_t)UINT32_MAX : 0;
  if (array->kind == 'i' && element != NUFFT_INT64)
    forbidden |= (uint64_t)1 << (8 * array->part_bytes - 1);
  for (int i = 0; i < count; i++) {
    if (bits[i] & forbidden) return false;
    if (element == NUFFT_UINT32)
      ((uint32_t *)dense)[first + i] = (uint32_t)bits[i];
    else
      ((uint64_t *)dense)[first + i] = bits[i];
  }
  return true;
}

// Writes every `step`th real of `dense`, whose reals are of the type `part`.
static npy_loss store_reals(const double *values, int count, double scale, nufft_type part,
                            void *dense, int step) {
  int suspect = part == NUFFT_FLOAT16;
  for (int i = 0; i < count && part == NUFFT_FLOAT64; i++)
    ((double *)dense)[i * step] = scale * values[i];
  for (int i = 0; i < count && part == NUFFT_FLOAT32; i++)
    suspect |= fabsf(((float *)dense)[i * step] = (float)(scale * values[i])) == INFINITY;
  // Those loops vectorise. This one seldom gets far, unless nothing was lost.
  npy_loss loss = NPY_INTACT;
  for (int i = 0; i < count && (suspect || (part == NUFFT_FLOAT32 && !loss)); i++) {
    float value = (float)(scale * values[i]);
    if (part == NUFFT_FLOAT16) value = fp16_widen(((uint16_t *)dense)[i] = fp16_narrow(value));
    if (isinf(value) && isfinite(values[i])) return NPY_OVERFLOWED;
    if (islessgreater(value, values[i])) loss = NPY_NARROWED;
  }
  return loss;
}

static npy_loss worse(npy_loss a, npy_loss b) { return a > b ? a : b; }

// Converts `count` elements that lie `stride` bytes apart, to dense[first] and onwards.
static npy_loss convert_run(const npy_array *array, const unsigned char *from, int64_t stride,
                            int count, double scale, nufft_type element, void *dense,
                            int64_t first) {
  nufft_type real = element_part(element);
  int parts = real == element ? 1 : 2, size = array->part_bytes;
  npy_loss loss = NPY_INTACT;
  for (int part = 0; part < parts; part++) {
    uint64_t bits[RUN];
    double values[RUN];
    if (part == 1 && array->kind != 'c') {
      memset(values, 0, sizeof values);
    } else {
#define LOAD(bytes) load_bits(from + part * (bytes), stride, count, bytes, array->swapped, bits)
      size == 8 ? LOAD(8) : size == 4 ? LOAD(4) : size == 2 ? LOAD(2) : LOAD(1);
      if (element_is_integer(element))
        return store_words(array, bits, count, element, dense, first) ? NPY_INTACT : NPY_WRAPPED;
      if (!decode(array, bits, count, values)) loss = NPY_ROUNDED;
    }
    char *start = (char *)dense + (first * parts + part) * element_bytes(real);
    loss = worse(loss, store_reals(values, count, scale, real, start, parts));
  }
  return loss;
}

// The same elements in the same order, on as few axes as possible, but at least one.
static npy_array merge_axes(const npy_array *array) {
  npy_array merged = *array;
  merged.shape = (npy_shape){1, {1}};
  for (int axis = 0; axis < array->shape.rank; axis++) {
    int64_t size = array->shape.sizes[axis], stride = array->strides[axis];
    if (size == 1) continue;
    int last = merged.shape.rank - 1;
    if (merged.shape.sizes[last] == 1 || merged.strides[last] == size * stride)
      merged.shape.sizes[last] *= size;
    else
      merged.shape.sizes[merged.shape.rank++] = size;
    merged.strides[merged.shape.rank - 1] = stride;
  }
  return merged;
}

npy_loss npy_convert(const npy_array *array, double scale, nufft_type element, void *dense) {
  int64_t total = npy_shape_count(&array->shape);
  if (total == 0) return NPY_INTACT;
  npy_array merged = merge_axes(array);
  const int64_t *sizes = merged.shape.sizes;
  int last = merged.shape.rank - 1;
  int64_t rows = total / sizes[last];
  npy_loss loss = NPY_INTACT;
  for (int64_t column = 0; column < sizes[last]; column += RUN) {
    int count = sizes[last] - column < RUN ? (int)(sizes[last] - column) : RUN;
    // Several axes remain only in a transposition, so the rows are visited first axis fastest.
    for (int64_t row = 0; row < rows; row++) {
      int64_t rest = row, source = column * merged.strides[last], target = 0;
      for (int axis = 0; axis < last; axis++) {
        source += rest % sizes[axis] * merged.strides[axis];
        target = target * sizes[axis] + rest % sizes[axis];
        rest /= sizes[axis];
      }
      loss = worse(loss, convert_run(array, array->data + source, merged.strides[last], count,
                                     scale, element, dense, target * sizes[last] + column));
    }
  }
  return loss;
}

bool npy_is_dense(const npy_array *array, nufft_type element) {
  npy_array merged = merge_axes(array);
  int64_t bytes = element_bytes(element);
  return npy_type(array) == element && !array->swapped && merged.shape.rank == 1 &&
         merged.strides[0] == bytes && (uintptr_t)array->data % bytes == 0;
}

npy_array npy_dense(const npy_shape *shape, nufft_type element, const void *data) {
  npy_array array = {*shape, .kind = *npy_dtype(element),
                     .part_bytes = (int)element_bytes(element_part(element)), .data = data};
  int64_t stride = element_bytes(element);
  for (int axis = shape->rank - 1; axis >= 0; stride *= shape->sizes[axis--])
    array.strides[axis] = stride;
  return array;
}

npy_array npy_column(const npy_array *array, int64_t index) {
  npy_array column = *array;
  column.shape.rank--;
  if (npy_shape_count(&array->shape)) column.data += index * array->strides[column.shape.rank];
  return column;
}
