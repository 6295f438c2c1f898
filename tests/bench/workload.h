// One case's arrays on the GPU, with the exact outputs for one draw of them: the checked draw.
// A workload belongs to one thread.
#ifndef NUFFT_BENCH_WORKLOAD_H
#define NUFFT_BENCH_WORKLOAD_H

#include "tests/bench/kernels.h"

typedef struct bench_workload {
  bench_arrays arrays;
  uint64_t checked_seed, latest_seed;
  double *samples; // on the GPU
  double exact[2 * BENCH_SAMPLES];
} bench_workload;

// Leaves the checked draw in the arrays. False, with nothing to destroy, if they do not fit.
bool bench_workload_create(bench_workload *workload, const bench_case *shape, uint64_t seed);
void bench_workload_destroy(bench_workload *workload);

// Enqueues the checked draw or one never seen before, and fills the output with NaN.
void bench_workload_draw(bench_workload *workload, bool with_points, bool checked);

// The relative error of the sampled outputs, as a result for the checked draw. Infinite for a NaN.
double bench_workload_error(const bench_workload *workload);

#endif
