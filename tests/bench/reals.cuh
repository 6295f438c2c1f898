// Elements of arrays of either precision, for kernels that nobody times.
#ifndef NUFFT_BENCH_REALS_CUH
#define NUFFT_BENCH_REALS_CUH

#include "tests/bench/cases.h"

static inline __device__ double load_real(const bench_case &shape, const void *array,
                                          int64_t index) {
  return shape.single ? ((const float *)array)[index] : ((const double *)array)[index];
}

static inline __device__ void store_real(const bench_case &shape, void *array, int64_t index,
                                         double value) {
  if (shape.single)
    ((float *)array)[index] = (float)value;
  else
    ((double *)array)[index] = value;
}

#endif
