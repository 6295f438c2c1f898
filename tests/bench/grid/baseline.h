// What a transform on a regular grid is measured against, on the legacy default stream.
//
// For an FFT, that is cuFFT on a ready plan, with a copy of the input if cuFFT would destroy it,
// and a copy of the output in place of any scaling, which could be no faster. For the rest, it is
// one copy.
#ifndef NUFFT_BENCH_GRID_BASELINE_H
#define NUFFT_BENCH_GRID_BASELINE_H

#include <nufft_grid.h>

#include <stdbool.h>

typedef struct bench_arrays {
  void *input, *output, *spare;
  int64_t input_bytes, output_bytes;
} bench_arrays;

typedef struct baseline {
  const nufft_grid_spec *spec;
  const bench_arrays *arrays;
  int handle;
} baseline;

// The baseline borrows both.
baseline baseline_create(const nufft_grid_spec *spec, const bench_arrays *arrays);
bool baseline_run(const baseline *baseline);
void baseline_destroy(const baseline *baseline);

#endif
