// Reads MessagePack that anyone may have written. `what` names a value in error messages, and a
// value of NULL is reported as missing. No state is shared.
#ifndef NUFFT_PROTO_UNPACK_H
#define NUFFT_PROTO_UNPACK_H

#include "core/job/job.h"

#include <msgpack.h>

// Unpacks bytes that hold exactly one map. `unpacked` is initialised, and borrows the bytes.
int unpack_header(const void *data, size_t bytes, msgpack_unpacked *unpacked, error_record *error);

// The value of a key in a map; NULL if it is absent or nil.
const msgpack_object *unpack_find(const msgpack_object *map, const char *key);

// Requires a map or an array.
int unpack_expect(const msgpack_object *value, const char *what, msgpack_object_type type,
                  error_record *error);

// Integers and reals stand for each other wherever no digit is lost.
int unpack_integer(const msgpack_object *value, const char *what, int64_t *out,
                   error_record *error);
int unpack_unsigned(const msgpack_object *value, const char *what, int64_t *bits,
                    error_record *error);
int unpack_real(const msgpack_object *value, const char *what, double *out, error_record *error);
int unpack_flag(const msgpack_object *value, const char *what, int64_t *out, error_record *error);

// Bytes that are not printable ASCII become '?', so the text is safe to quote and to log.
int unpack_text(const msgpack_object *value, const char *what, char *out, size_t size,
                error_record *error);

// `choices` ends with NULL.
int unpack_choice(const msgpack_object *value, const char *what, const char *const *choices,
                  int64_t *out, error_record *error);

int unpack_sizes(const msgpack_object *value, const char *what, int64_t sizes[JOB_MAX_RANK],
                 int *count, error_record *error);

#endif
