// Elements of arrays of either precision, as doubles. Compiles for the host and for the GPU.
#ifndef NUFFT_CORE_OPERATORS_LINOP_VALUES_H
#define NUFFT_CORE_OPERATORS_LINOP_VALUES_H

#include "core/base/host_device.h"

#include <stdbool.h>
#include <stdint.h>

// A GPU moves a complex value in one instruction if it is aligned. The host's need not be.
#ifdef __CUDACC__
#define VECTOR_ALIGNED(bytes) alignas(bytes)
#else
#define VECTOR_ALIGNED(bytes)
#endif

typedef struct vector_value {
  VECTOR_ALIGNED(16) double re;
  double im;
} vector_value;

typedef struct vector_narrow {
  VECTOR_ALIGNED(8) float re;
  float im;
} vector_narrow;

NUFFT_SHARED vector_value vector_load(bool single, const void *array, int64_t index) {
  if (!single) return ((const vector_value *)array)[index];
  vector_narrow narrow = ((const vector_narrow *)array)[index];
  vector_value value = {narrow.re, narrow.im};
  return value;
}

NUFFT_SHARED void vector_store(bool single, void *array, int64_t index, double re, double im) {
  vector_narrow narrow = {(float)re, (float)im};
  vector_value value = {re, im};
  if (single)
    ((vector_narrow *)array)[index] = narrow;
  else
    ((vector_value *)array)[index] = value;
}

NUFFT_SHARED double vector_load_real(bool single, const void *array, int64_t index) {
  return single ? ((const float *)array)[index] : ((const double *)array)[index];
}

NUFFT_SHARED void vector_store_real(bool single, void *array, int64_t index, double value) {
  if (single)
    ((float *)array)[index] = (float)value;
  else
    ((double *)array)[index] = value;
}

#endif
