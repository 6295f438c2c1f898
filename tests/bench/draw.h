// The benchmarks' input, as pure functions of a seed and an index, for host code and kernels alike.
// Any thread may therefore fill any part of an array.
#ifndef NUFFT_BENCH_DRAW_H
#define NUFFT_BENCH_DRAW_H

#include "tests/bench/cases.h"

#include <math.h>

#ifdef __CUDACC__
#define BENCH_PURE static inline __host__ __device__
#else
#define BENCH_PURE static inline
#endif

// The independent sequences of one seed. Those for coordinates take one number for each axis.
enum {
  BENCH_STREAM_POINTS = 0,
  BENCH_STREAM_PHASES = 3,
  BENCH_STREAM_TARGETS = 6,
  BENCH_STREAM_VALUES = 9,
  BENCH_STREAM_STRETCH,
  BENCH_STREAM_SAMPLES,
};

// MurmurHash3's finaliser.
BENCH_PURE uint64_t bench_scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 33)) * 0xff51afd7ed558ccdU;
  bits = (bits ^ (bits >> 33)) * 0xc4ceb9fe1a85ec53U;
  return bits ^ (bits >> 33);
}

// Uniform in [0, 1).
BENCH_PURE double bench_draw_unit(uint64_t seed, int stream, int64_t index) {
  uint64_t key = bench_scramble(16 * seed + (uint64_t)stream + 1);
  return 0x1p-53 * (double)(bench_scramble(key + 0x9e3779b97f4a7c15U * (uint64_t)index) >> 11);
}

// A real or imaginary part of the input: uniform in [-1, 1).
BENCH_PURE double bench_draw_value(uint64_t seed, int64_t index) {
  return 2 * bench_draw_unit(seed, BENCH_STREAM_VALUES, index) - 1;
}

// In [-1, 1]. A spoke has two samples for each mode of the first axis. Successive spokes turn by
// the golden angle in 2D, and by the two golden means of a hemisphere in 3D.
BENCH_PURE double bench_spoke_position(const bench_case *shape, int axis, int64_t index) {
  int64_t samples = 2 * shape->modes[0], spoke = index / samples;
  double along = (double)(index % samples) / (double)shape->modes[0] - 1;
  double rise = shape->dim == 3 ? 0.465571231876768 * (double)spoke : 0;
  rise -= floor(rise);
  if (axis == 2) return along * rise;
  double turns = (shape->dim == 3 ? 0.682327803828019 : 0.618033988749895 / 2) * (double)spoke;
  double angle = 2 * M_PI * (turns - floor(turns));
  return along * sqrt(1 - rise * rise) * (axis ? sin(angle) : cos(angle));
}

// One coordinate of a point, in [-pi, pi].
BENCH_PURE double bench_draw_point(const bench_case *shape, uint64_t seed, int axis,
                                   int64_t index) {
  double unit = bench_draw_unit(seed, BENCH_STREAM_POINTS + axis, index), position = 2 * unit - 1;
  if (shape->layout == BENCH_CLUSTER) position = unit * fmin(8 / (double)shape->modes[axis], 1.0);
  if (shape->layout == BENCH_RADIAL) position = bench_spoke_position(shape, axis, index);
  if (shape->layout == BENCH_GAUSS) {
    double phase = 2 * M_PI * bench_draw_unit(seed, BENCH_STREAM_PHASES + axis, index);
    position = fmin(fmax(0.15 * sqrt(-2 * log(1 - unit)) * cos(phase), -1.0), 1.0);
  }
  // Spokes have no randomness of their own, so each seed shrinks the set by another small amount.
  return M_PI * position * (1 - bench_draw_unit(seed, BENCH_STREAM_STRETCH, 0) / 1024);
}

// One coordinate of a type 3 target: uniform in [-N/2, N/2).
BENCH_PURE double bench_draw_target(const bench_case *shape, uint64_t seed, int axis,
                                    int64_t index) {
  double unit = bench_draw_unit(seed, BENCH_STREAM_TARGETS + axis, index);
  return (unit - 0.5) * (double)shape->modes[axis];
}

#endif
