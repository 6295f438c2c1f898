// Fills a case's arrays from draw.h, with one thread for each point or real value.
#include "tests/bench/kernels.h"

#include "tests/bench/draw.h"
#include "tests/bench/reals.cuh"

enum { THREADS = 256 };

static unsigned blocks_for(int64_t count) { return (unsigned)((count + THREADS - 1) / THREADS); }

static __device__ int64_t thread_index() { return (int64_t)blockIdx.x * THREADS + threadIdx.x; }

static __global__ void draw_points(const __grid_constant__ bench_arrays arrays, uint64_t seed) {
  const bench_case &shape = arrays.shape;
  int64_t index = thread_index();
  if (index >= shape.points) return;
  for (int axis = 0; axis < shape.dim; axis++) {
    store_real(shape, arrays.points[axis], index, bench_draw_point(&shape, seed, axis, index));
    if (shape.type == 3)
      store_real(shape, arrays.targets[axis], index, bench_draw_target(&shape, seed, axis, index));
  }
}

void bench_draw_points(const bench_arrays *arrays, uint64_t seed) {
  draw_points<<<blocks_for(arrays->shape.points), THREADS>>>(*arrays, seed);
}

static __global__ void draw_input(const __grid_constant__ bench_arrays arrays, int64_t reals,
                                  uint64_t seed) {
  int64_t index = thread_index();
  if (index < reals) store_real(arrays.shape, arrays.input, index, bench_draw_value(seed, index));
}

void bench_draw_input(const bench_arrays *arrays, uint64_t seed) {
  int64_t reals = 2 * bench_case_input_length(&arrays->shape) * arrays->shape.vectors;
  draw_input<<<blocks_for(reals), THREADS>>>(*arrays, reals, seed);
}

static __global__ void nothing() {}

void bench_launch_nothing(void) { nothing<<<1, 1>>>(); }
