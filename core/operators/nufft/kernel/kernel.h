// The spreading kernel: a prolate spheroidal function of `width` cells, with a peak of 1, held as
// one polynomial per cell, which Horner's rule evaluates. The inline functions compile for the host
// and for the GPU.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_KERNEL_KERNEL_H
#define NUFFT_CORE_OPERATORS_NUFFT_KERNEL_KERNEL_H

#include "core/base/host_device.h"

enum {
  KERNEL_MIN_WIDTH = 3,
  KERNEL_MAX_WIDTH = 16,
  KERNEL_MAX_WIDTH_SINGLE = 10, // wider ones would only amplify rounding
  KERNEL_MAX_WIDTH_REAL = 15,   // a GPU's tiles of a packed grid start on even cells
  KERNEL_MAX_PAIRS = KERNEL_MAX_WIDTH / 2,
  KERNEL_MAX_TERMS = KERNEL_MAX_PAIRS + 1,
  KERNEL_SERIES_TERMS = 20,
};

// The kernel's Fourier transform on |frequency| <= band, in cycles per cell, as a Chebyshev series
// in 2 (frequency / band)^2 - 1.
typedef struct kernel_series {
  double band;
  double terms[KERNEL_SERIES_TERMS];
} kernel_series;

// A point has an offset u in [-1, 1] (see fold.h). For i < pairs = (width + 1) / 2, with
// E = sum even[i][k] u^2k and O = sum odd[i][k] u^2k over k <= pairs, its weights are
//
//   cell i: E + u O        cell width - 1 - i: E - u O
//
// The middle cell of an odd width has O = 0.
typedef struct nufft_kernel {
  int width;
  double even[KERNEL_MAX_PAIRS][KERNEL_MAX_TERMS];
  double odd[KERNEL_MAX_PAIRS][KERNEL_MAX_TERMS];
  kernel_series transform;
} nufft_kernel;

NUFFT_SHARED double kernel_transform(const kernel_series *series, double frequency) {
  double ratio = frequency / series->band, twice = 4 * ratio * ratio - 2;
  double last = 0, before = 0;
  for (int k = KERNEL_SERIES_TERMS - 1; k > 0; k--) {
    double next = twice * last - before + series->terms[k];
    before = last;
    last = next;
  }
  return 0.5 * twice * last - before + series->terms[0];
}

#endif
