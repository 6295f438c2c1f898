// One output of each transform, as the plain sum that defines it.
#ifndef NUFFT_TESTS_GRID_DEFINITIONS_H
#define NUFFT_TESTS_GRID_DEFINITIONS_H

#include "tests/grid/arrays.h"

// Primes whose least primitive roots are well known.
#define PRIME_30_BITS UINT64_C(998244353)
#define PRIME_31_BITS UINT64_C(2013265921)
#define PRIME_32_BITS UINT64_C(3221225473)
#define PRIME_60_BITS UINT64_C(1152921504606584833)
#define PRIME_62_BITS UINT64_C(4179340454199820289)
#define PRIME_64_BITS UINT64_C(18446744069414584321)

typedef struct defined_value {
  double complex sum;
  double magnitude; // the root of the sum of the terms' squares
} defined_value;

defined_value define_value(const nufft_grid_spec *spec, const grid_array *input, grid_place output);
uint64_t define_word(const nufft_grid_spec *spec, const grid_array *input, grid_place output);

uint64_t define_modulus(const nufft_grid_spec *spec);
uint64_t define_product(uint64_t a, uint64_t b, uint64_t modulus);

#endif
