// This folder is compiled once for each precision and instruction set. The build defines
// VARIANT_NAME, VARIANT_SINGLE, VARIANT_UNROLLED and VECTOR_BYTES; this header turns them into
// types and names. Nothing here holds state. routines.h describes the routines.
#ifndef NUFFT_CORE_CPU_NUFFT_GENERIC_VARIANT_H
#define NUFFT_CORE_CPU_NUFFT_GENERIC_VARIANT_H

#include "core/cpu/nufft/points.h"
#include "core/cpu/nufft/spectrum.h"
#include "core/cpu/runtime/threads.h"

#include <string.h>

#define VARIANT_PASTE(name, variant) cpu_##name##_##variant
#define VARIANT_EXPAND(name, variant) VARIANT_PASTE(name, variant)
#define VARIANT(name) VARIANT_EXPAND(name, VARIANT_NAME)

// For functions that must be compiled again for each constant argument.
#define SPECIALISED static inline __attribute__((always_inline))

#if VARIANT_UNROLLED
#define VARIANT_PRAGMA(text) _Pragma(#text)
#define UNROLL(times) VARIANT_PRAGMA(GCC unroll times)
#else
#define UNROLL(times)
#endif

#if VARIANT_SINGLE
typedef float real;
#else
typedef double real;
#endif

// A vector holds whole complex cells. Shuffles are cheapest within a quad of 16 bytes.
typedef real vector __attribute__((vector_size(VECTOR_BYTES)));
typedef real quad __attribute__((vector_size(16)));
typedef real complex_pair __attribute__((vector_size(2 * sizeof(real))));
enum {
  LANES = VECTOR_BYTES / sizeof(real),
  VECTOR_CELLS = LANES / 2,
  QUAD_LANES = 16 / sizeof(real),
};

// Lane lists: two vectors interleaved within each quad, each lane twice, and one pair repeated.
#if VARIANT_SINGLE && VECTOR_BYTES == 32
#define LANES_ZIP_LOW 0, 8, 1, 9, 4, 12, 5, 13
#define LANES_ZIP_HIGH 2, 10, 3, 11, 6, 14, 7, 15
#define LANES_TWICE 0, 0, 1, 1, 2, 2, 3, 3
#elif VARIANT_SINGLE
#define LANES_ZIP_LOW 0, 4, 1, 5
#define LANES_ZIP_HIGH 2, 6, 3, 7
#define LANES_TWICE 0, 0, 1, 1
#elif VECTOR_BYTES == 32
#define LANES_ZIP_LOW 0, 4, 2, 6
#define LANES_ZIP_HIGH 1, 5, 3, 7
#define LANES_TWICE 0, 0, 1, 1
#define LANES_PAIR 0, 1, 0, 1
#else
#define LANES_ZIP_LOW 0, 2
#define LANES_ZIP_HIGH 1, 3
#define LANES_TWICE 0, 0
#define LANES_PAIR 0, 1
#endif

// None of these needs more than the alignment of a real.
SPECIALISED vector vector_load(const real *from) {
  vector value;
  memcpy(&value, from, sizeof value);
  return value;
}

SPECIALISED void vector_store(real *to, vector value) { memcpy(to, &value, sizeof value); }

SPECIALISED quad quad_load(const real *from) {
  quad value;
  memcpy(&value, from, sizeof value);
  return value;
}

SPECIALISED complex_pair pair_load(const real *from) {
  complex_pair value;
  memcpy(&value, from, sizeof value);
  return value;
}

SPECIALISED void pair_store(real *to, complex_pair value) { memcpy(to, &value, sizeof value); }

// One complex value in every cell.
SPECIALISED vector vector_repeat(const real *from) {
#if VARIANT_SINGLE
  typedef int64_t words __attribute__((vector_size(VECTOR_BYTES)));
  int64_t word;
  memcpy(&word, from, sizeof word);
  return (vector)(word + (words){0});
#else
  complex_pair value = pair_load(from);
  return __builtin_shufflevector(value, value, LANES_PAIR);
#endif
}

SPECIALISED complex_pair pair_multiply(complex_pair a, complex_pair b) {
  return a * b[0] + (complex_pair){a[1], a[0]} * (complex_pair){-b[1], b[1]};
}

bool VARIANT(bound)(const void *coordinates, int64_t begin, int64_t end, double limit,
                    double *lowest, double *highest);
bool VARIANT(count)(const point_run *run);
bool VARIANT(scatter)(const point_run *run);
void VARIANT(spread)(const chunk_work *work);
void VARIANT(commit)(const chunk_work *work, int index, void *carry);
void VARIANT(interpolate)(const chunk_work *work);
void VARIANT(fft_block)(const fft_pass *pass, int64_t index, void *buffer);
void VARIANT(deconvolve)(const kernel_series *transform, int64_t cells, int64_t begin, int64_t end,
                         void *deconvolution);

#endif
