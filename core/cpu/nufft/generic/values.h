// A point's value, in the caller's array, which the sorted points visit out of order.
#ifndef NUFFT_CORE_CPU_NUFFT_GENERIC_VALUES_H
#define NUFFT_CORE_CPU_NUFFT_GENERIC_VALUES_H

#include "core/cpu/nufft/generic/vector.h"

// One vector's values. Passed by value, so that stores to the grid cannot be taken to change it.
typedef struct value_array {
  real *data;
  real scaling;
  int64_t record_bytes;
  int factor_at; // among a record's reals, or 0 if it has none
  complex_pair conjugation;
} value_array;

// Asks for the value that the next block will need.
SPECIALISED real *value_address(value_array values, const point_record *record, bool packed) {
  const int64_t parts = packed ? 1 : 2;
  const char *ahead = (const char *)record + BLOCK_POINTS * values.record_bytes;
  __builtin_prefetch(values.data + parts * ((const point_record *)ahead)->index);
  return values.data + parts * record->index;
}

SPECIALISED complex_pair value_factored(value_array values, const point_record *record,
                                        complex_pair value) {
  if (!values.factor_at) return value;
  return pair_multiply(value, pair_load((const real *)(record + 1) + values.factor_at) *
                                  values.conjugation);
}

// The strength, in every cell. On a packed grid it fills both parts, and the last axis weighs each
// part on its own.
SPECIALISED vector value_load(value_array values, const point_record *record, bool packed) {
  const real *from = value_address(values, record, packed);
  if (packed) return *from * values.scaling - (vector){0};
  if (!values.factor_at) return vector_repeat(from) * values.scaling;
  complex_pair value = value_factored(values, record, pair_load(from) * values.scaling);
  return vector_repeat((const real *)&value);
}

// On a packed grid, a point's value is the sum of its result's two parts.
SPECIALISED void value_store(value_array values, const point_record *record, bool packed,
                             complex_pair result) {
  real *to = value_address(values, record, packed);
  if (packed) *to = values.scaling * (result[0] + result[1]);
  if (!packed) pair_store(to, values.scaling * value_factored(values, record, result));
}

#endif
