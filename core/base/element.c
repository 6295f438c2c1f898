#include "core/base/element.h"

const char *const element_names[ELEMENT_TYPE_COUNT + 1] = {
    [NUFFT_FLOAT32] = "float32",     [NUFFT_FLOAT64] = "float64",
    [NUFFT_COMPLEX64] = "complex64", [NUFFT_COMPLEX128] = "complex128",
    [NUFFT_FLOAT16] = "float16",     [NUFFT_BFLOAT16] = "bfloat16",
    [NUFFT_COMPLEX32] = "complex32", [NUFFT_BCOMPLEX32] = "bcomplex32",
    [NUFFT_UINT32] = "uint32",       [NUFFT_UINT64] = "uint64",
    [NUFFT_INT64] = "int64",
};

static const int64_t sizes[ELEMENT_TYPE_COUNT] = {
    [NUFFT_FLOAT32] = 4, [NUFFT_FLOAT64] = 8,  [NUFFT_COMPLEX64] = 8, [NUFFT_COMPLEX128] = 16,
    [NUFFT_FLOAT16] = 2, [NUFFT_BFLOAT16] = 2, [NUFFT_COMPLEX32] = 4, [NUFFT_BCOMPLEX32] = 4,
    [NUFFT_UINT32] = 4,  [NUFFT_UINT64] = 8,   [NUFFT_INT64] = 8,
};

const char *element_name(nufft_type element) { return element_names[element]; }

int64_t element_bytes(nufft_type element) { return sizes[element]; }

static const struct {
  nufft_type part, pair;
} pairs[] = {{NUFFT_FLOAT32, NUFFT_COMPLEX64},
             {NUFFT_FLOAT64, NUFFT_COMPLEX128},
             {NUFFT_FLOAT16, NUFFT_COMPLEX32},
             {NUFFT_BFLOAT16, NUFFT_BCOMPLEX32}};
enum { PAIR_COUNT = sizeof pairs / sizeof *pairs };

nufft_type element_part(nufft_type element) {
  for (int i = 0; i < PAIR_COUNT; i++)
    if (pairs[i].pair == element) return pairs[i].part;
  return element;
}

nufft_type element_pair(nufft_type part) {
  for (int i = 0; i < PAIR_COUNT; i++)
    if (pairs[i].part == part) return pairs[i].pair;
  return part;
}
