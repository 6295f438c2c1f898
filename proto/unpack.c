#include "proto/unpack.h"

#include "proto/message.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// What follows a MessagePack marker: a big-endian count of `width` bytes, `fixed` more bytes, and
// then `count` bytes or, if `values` is not 0, `values * count` values.
typedef struct layout {
  uint8_t width, fixed, values, count;
} layout;

static layout layout_of(uint8_t marker) {
  static const layout from_c0[32] = {
      [0x04] = {.width = 1}, {.width = 2},     {.width = 4},                   // bin
      {1, .fixed = 1},       {2, .fixed = 1},  {4, .fixed = 1},                // ext
      {.fixed = 4},          {.fixed = 8},                                     // float
      {.fixed = 1},          {.fixed = 2},     {.fixed = 4},     {.fixed = 8}, // uint
      {.fixed = 1},          {.fixed = 2},     {.fixed = 4},     {.fixed = 8}, // int
      {.fixed = 2},          {.fixed = 3},     {.fixed = 5},     {.fixed = 9},
      {.fixed = 17},                                                               // fixext
      {.width = 1},          {.width = 2},     {.width = 4},                       // str
      {2, .values = 1},      {4, .values = 1}, {2, .values = 2}, {4, .values = 2}, // array, map
  };
  if (marker < 0x80 || marker >= 0xe0) return (layout){0};
  if (marker < 0xa0) return (layout){.values = marker < 0x90 ? 2 : 1, .count = marker & 0x0f};
  if (marker < 0xc0) return (layout){.count = marker & 0x1f};
  return from_c0[marker - 0xc0];
}

// msgpack-c allocates for a declared count before it reads the entries, and ignores trailing bytes.
// This walk shows first that everything declared is there, and nothing more.
static bool is_one_value(const uint8_t *data, uint64_t bytes) {
  uint64_t at = 0;
  for (uint64_t pending = 1; pending > 0; pending--) {
    if (at >= bytes) return false;
    layout layout = layout_of(data[at++]);
    if (at + layout.width > bytes) return false;
    uint64_t count = layout.count;
    for (int i = 0; i < layout.width; i++) count = count << 8 | data[at++];
    at += layout.fixed + (layout.values ? 0 : count);
    pending += layout.values * count;
  }
  return at == bytes;
}

int unpack_header(const void *data, size_t bytes, msgpack_unpacked *unpacked, error_record *error) {
  if (bytes > PROTO_HEADER_BYTES)
    return error_raise(error, NUFFT_ERROR_PROTOCOL, "the header takes %zu bytes; the limit is %d",
                       bytes, PROTO_HEADER_BYTES);
  if (!is_one_value(data, bytes))
    return error_raise(
        error, NUFFT_ERROR_PROTOCOL,
        "the header is not one MessagePack value: it is cut short, or bytes follow it");
  if (msgpack_unpack_next(unpacked, data, bytes, NULL) != MSGPACK_UNPACK_SUCCESS)
    return error_raise(error, NUFFT_ERROR_PROTOCOL,
                       "the header is not valid MessagePack, or is nested too deeply");
  return unpack_expect(&unpacked->data, "the header", MSGPACK_OBJECT_MAP, error);
}

const msgpack_object *unpack_find(const msgpack_object *map, const char *key) {
  size_t length = strlen(key);
  for (uint32_t i = 0; i < map->via.map.size; i++) {
    const msgpack_object_kv *entry = &map->via.map.ptr[i];
    if (entry->key.type == MSGPACK_OBJECT_STR && entry->key.via.str.size == length &&
        memcmp(entry->key.via.str.ptr, key, length) == 0)
      return entry->val.type == MSGPACK_OBJECT_NIL ? NULL : &entry->val;
  }
  return NULL;
}

static int refuse(const msgpack_object *value, const char *what, const char *expected,
                  error_record *error) {
  return error_raise(error, NUFFT_ERROR_PROTOCOL, "%s %smust be %s", what,
                     value ? "" : "is missing, and ", expected);
}

int unpack_expect(const msgpack_object *value, const char *what, msgpack_object_type type,
                  error_record *error) {
  if (value && value->type == type) return NUFFT_OK;
  return refuse(value, what, type == MSGPACK_OBJECT_MAP ? "a map" : "an array", error);
}

static bool is_real(const msgpack_object *value) {
  return value && (value->type == MSGPACK_OBJECT_FLOAT32 || value->type == MSGPACK_OBJECT_FLOAT64);
}

static bool is_integer(const msgpack_object *value) {
  return value && (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
                   (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER && value->via.u64 <= INT64_MAX));
}

int unpack_integer(const msgpack_object *value, const char *what, int64_t *out,
                   error_record *error) {
  if (is_integer(value))
    *out = value->via.i64;
  else if (is_real(value) && fabs(value->via.f64) < 0x1p63 &&
           value->via.f64 == rint(value->via.f64))
    *out = (int64_t)value->via.f64;
  else
    return refuse(value, what, "an integer below 2^63", error);
  return NUFFT_OK;
}

int unpack_unsigned(const msgpack_object *value, const char *what, int64_t *bits,
                    error_record *error) {
  if (value && value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
    *bits = (int64_t)value->via.u64;
  else if (unpack_integer(value, what, bits, error) || *bits < 0)
    return refuse(value, what, "an integer from 0 to 2^64 - 1", error);
  return NUFFT_OK;
}

int unpack_real(const msgpack_object *value, const char *what, double *out, error_record *error) {
  if (!is_real(value) && !is_integer(value)) return refuse(value, what, "a number", error);
  *out = is_real(value) ? value->via.f64 : (double)value->via.i64;
  return NUFFT_OK;
}

int unpack_flag(const msgpack_object *value, const char *what, int64_t *out, error_record *error) {
  if (value && value->type == MSGPACK_OBJECT_BOOLEAN)
    *out = value->via.boolean;
  else if (unpack_integer(value, what, out, error) || *out < 0 || *out > 1)
    return refuse(value, what, "true, false, 0 or 1", error);
  return NUFFT_OK;
}

int unpack_text(const msgpack_object *value, const char *what, char *out, size_t size,
                error_record *error) {
  if (!value || value->type != MSGPACK_OBJECT_STR) return refuse(value, what, "a string", error);
  const msgpack_object_str *text = &value->via.str;
  if (text->size >= size)
    return error_raise(error, NUFFT_ERROR_PROTOCOL, "%s takes %u bytes; the limit is %zu", what,
                       text->size, size - 1);
  for (uint32_t i = 0; i < text->size; i++)
    out[i] = (char)(text->ptr[i] >= ' ' && text->ptr[i] <= '~' ? text->ptr[i] : '?');
  out[text->size] = '\0';
  return NUFFT_OK;
}

int unpack_choice(const msgpack_object *value, const char *what, const char *const *choices,
                  int64_t *out, error_record *error) {
  char text[PROTO_NAME_BYTES];
  int status = unpack_text(value, what, text, sizeof text, error);
  if (status) return status;
  for (*out = 0; choices[*out]; ++*out)
    if (strcmp(choices[*out], text) == 0) return NUFFT_OK;
  char list[ERROR_MESSAGE_BYTES] = "";
  for (size_t i = 0, used = 0; choices[i] && used < sizeof list; i++)
    used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", choices[i]);
  return error_raise(error, NUFFT_ERROR_PROTOCOL, "%s is \"%s\", but must be one of %s", what, text,
                     list);
}

int unpack_sizes(const msgpack_object *value, const char *what, int64_t sizes[JOB_MAX_RANK],
                 int *count, error_record *error) {
  int status = unpack_expect(value, what, MSGPACK_OBJECT_ARRAY, error);
  if (status) return status;
  if (value->via.array.size > JOB_MAX_RANK)
    return error_raise(error, NUFFT_ERROR_PROTOCOL, "%s has %u entries; the limit is %d", what,
                       value->via.array.size, JOB_MAX_RANK);
  *count = (int)value->via.array.size;
  for (int i = 0; i < *count; i++)
    if (unpack_integer(&value->via.array.ptr[i], what, &sizes[i], error))
      return refuse(value, what, "an array of integers", error);
  return NUFFT_OK;
}
