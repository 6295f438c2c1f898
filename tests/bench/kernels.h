// The benchmark's own GPU work. Every call only enqueues, on the legacy default stream of the
// current device, and every pointer is to device memory that the caller owns.
#ifndef NUFFT_BENCH_KERNELS_H
#define NUFFT_BENCH_KERNELS_H

#include "tests/bench/cases.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { BENCH_SAMPLES = 256 };

typedef struct bench_arrays {
  bench_case shape;
  void *points[3], *targets[3]; // NULL where unused
  void *input, *output;
} bench_arrays;

// The coordinates of the points and of any targets.
void bench_draw_points(const bench_arrays *arrays, uint64_t seed);
void bench_draw_input(const bench_arrays *arrays, uint64_t seed);

// Both concern the BENCH_SAMPLES outputs that `seed` picks, as interleaved complex doubles. The
// first adds their direct sums, with a positive sign, to `sums`; the second copies them.
void bench_sum_samples(const bench_arrays *arrays, uint64_t seed, double *sums);
void bench_gather_samples(const bench_arrays *arrays, uint64_t seed, double *samples);

void bench_launch_nothing(void);

#ifdef __cplusplus
}
#endif
#endif
