// The 18 kinds of transform, for tests that try them all.
#ifndef NUFFT_TESTS_KINDS_H
#define NUFFT_TESTS_KINDS_H

#include "tests/support/problem.h"

// The first 6 are type 1 and the next 6 type 2, each in every dimension and precision.
enum { KINDS_OF_ONE_TYPE = 6, KINDS_WITH_MODES = 12, KINDS = 18 };

// Small parameters for a kind. Numbers past KINDS repeat the kinds with another seed, sign and
// mode order.
static inline test_problem kind_parameters(int number) {
  static const int64_t modes[3][3] = {{301}, {24, 19}, {9, 12, 7}};
  int dim = 1 + number % 3;
  return (test_problem){.type = 1 + number / 6 % 3,
                        .dim = dim,
                        .single = number / 3 % 2,
                        .sign = (number + number / KINDS) % 2 ? -1 : 1,
                        .modeord = (number / 2 + number / 12) % 2,
                        .modes = {modes[dim - 1][0], modes[dim - 1][1], modes[dim - 1][2]},
                        .points = 400,
                        .targets = 300,
                        .random = {(uint64_t)number}};
}

static inline void set_modes(test_problem *problem, const int64_t modes[3]) {
  for (int axis = 0; axis < 3; axis++) problem->modes[axis] = modes[axis];
}

// Enough points to fill a GPU's tiles and blocks. Each axis multiplies a point's work.
static inline int64_t many_points(int dim) { return dim == 1 ? 140001 : dim == 2 ? 70001 : 35001; }

// A GPU partitions this many points and, on a small grid, window by window.
enum { PARTITIONED_POINTS = 2300003 };

#endif
