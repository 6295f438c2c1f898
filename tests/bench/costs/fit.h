// Fits the table of costs to measured samples.
#ifndef NUFFT_BENCH_COSTS_FIT_H
#define NUFFT_BENCH_COSTS_FIT_H

#include "tests/bench/costs/samples.h"

// log(predicted / measured), with `trial_table`.
double fit_miss(const cuda_device *device, const sample *sample);

// Changes `trial_table` to minimise the sum of the squared misses. Each constant is also drawn
// gently towards its first value, so one that no sample bears on stays as it was.
void fit_table(const cuda_device *device, const sample *samples, int count);

#endif
