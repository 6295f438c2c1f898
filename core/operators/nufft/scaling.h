// Keeps a transform's intermediate values far from both ends of the floating-point range. Compiles
// for the host and for the GPU.
//
// Inside a transform, sums and the deconvolution raise values by many powers of two, and the
// kernel's tails lower them as far. A GPU's atomic additions also flush subnormal floats to zero.
// So the stage that reads the caller's values multiplies each vector by a power of two, and the
// stage that writes the results divides by it. That changes no digit.
//
// Finding a vector's largest value would cost a pass over it. But two factors are enough. A vector
// that has any value above a small threshold is `large`, and is scaled down; any other is scaled
// up:
//
//                 threshold   down    up      the largest value afterwards, if it was normal
//   single        2^-32       2^-32   2^64    2^-64 to 2^96
//   double        2^-400      2^-64   2^400   2^-622 to 2^960
//
// So the search ends at the first large value, which for ordinary data is the first that it tries.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_SCALING_H
#define NUFFT_CORE_OPERATORS_NUFFT_SCALING_H

#include "core/operators/nufft/kernel/kernel.h"

#include <stdbool.h>
#include <stdint.h>

enum {
  SCALING_PROBES = 64,     // values all over a vector that are tried before it is read in order
  SCALING_MAX_PARTS = 128, // that search one vector side by side
};

// Which vectors of a slice are large. Each part of a vector has a byte or more of its words, and
// sets them to 0 or 1, so nothing needs clearing. All zero, this means no scaling.
typedef struct value_scales {
  uint64_t *marks; // resident
  int32_t words;   // for each vector: a power of two, up to 16
} value_scales;

// The search that fills the marks.
typedef struct scale_search {
  value_scales scales;
  bool single;
  int32_t parts;      // a power of two
  int32_t reals_each; // in a value
  int64_t vectors;
  int64_t length; // of a vector; with offsets, only the mean
  const void *values;
  const int64_t *offsets; // NULL, or where each vector starts and the last one ends; resident
} scale_search;

NUFFT_SHARED int32_t scaling_parts(int64_t length) {
  int32_t parts = 1;
  while (parts < SCALING_MAX_PARTS && length > (int64_t)parts << 16) parts *= 2;
  return parts;
}

NUFFT_SHARED int32_t scaling_words(int32_t parts) { return (parts + 7) / 8; }

// A real is large unless its magnitude is under this, so a NaN is large.
NUFFT_SHARED double scaling_threshold(bool single) { return single ? 0x1p-32 : 0x1p-400; }

// Where a vector starts among the reals.
NUFFT_SHARED int64_t scaling_start(const scale_search *search, int64_t vector) {
  return (search->offsets ? search->offsets[vector] : vector * search->length) * search->reals_each;
}

// Steps of the golden ratio fall on no lattice. `count` is positive.
NUFFT_SHARED int64_t scaling_probe(uint32_t number, int64_t count) {
  return (int64_t)((uint64_t)(number * 0x9e3779b9U >> 8) * (uint64_t)count >> 24);
}

NUFFT_SHARED void scaling_mark(const scale_search *search, int64_t vector, int32_t part,
                               bool large) {
  int64_t bytes = search->parts < 8 ? 8 / search->parts : 1;
  uint8_t *own = (uint8_t *)(search->scales.marks + vector * search->scales.words) + part * bytes;
  for (int64_t byte = 0; byte < bytes; byte++) own[byte] = large;
}

// Those of the vectors from `first` on.
NUFFT_SHARED value_scales scaling_from(value_scales scales, int64_t first) {
  if (scales.marks) scales.marks += first * scales.words;
  return scales;
}

// What a vector's input is multiplied by or, with `undoing`, its output.
NUFFT_SHARED double scaling_power(bool single, bool large, bool undoing) {
  if (large) return single ? (undoing ? 0x1p32 : 0x1p-32) : (undoing ? 0x1p64 : 0x1p-64);
  return single ? (undoing ? 0x1p-64 : 0x1p64) : (undoing ? 0x1p-400 : 0x1p400);
}

// The same, by the vector's marks.
NUFFT_SHARED double scaling_factor(value_scales scales, bool single, int64_t vector, bool undoing) {
  if (!scales.marks) return 1;
  const uint64_t *word = scales.marks + vector * scales.words;
  int32_t left = scales.words;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
  do {
    if (*word++) return scaling_power(single, true, undoing);
  } while (--left);
  return scaling_power(single, false, undoing);
}

#endif
