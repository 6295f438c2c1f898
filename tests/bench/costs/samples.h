// Times single stages of the CUDA back end, on random shapes. For one thread, on an idle GPU.
#ifndef NUFFT_BENCH_COSTS_SAMPLES_H
#define NUFFT_BENCH_COSTS_SAMPLES_H

#include "core/cuda/nufft/cost.h"

#include <nufft_core.h>

typedef enum sample_kind {
  SAMPLE_SPREAD,
  SAMPLE_INTERPOLATE,
  SAMPLE_FFT,
  SAMPLE_RAGGED,
  SAMPLE_SORT,
  SAMPLE_DIRECT_SUM,
  SAMPLE_KINDS
} sample_kind;

typedef struct sample {
  sample_kind kind;
  points_shape points;
  spectrum_shape spectrum;
  ragged_shape ragged;
  direct_sum_shape direct_sum;
  bool pointwise; // the method that ran, for points and ragged batches
  double seconds;
} sample;

// Fills the samples, with the kinds in rotation. Exits if the engine fails.
void samples_measure(nufft_core_engine *engine, sample *samples, int count);

// The model's seconds for the method that ran.
double sample_predict(const cuda_device *device, const sample *sample);

#endif
