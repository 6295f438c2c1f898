// From a coordinate to its position on the grid, and to its type 3 factor. Products are kept in
// double-double arithmetic, as sums of two doubles, which is what holds the tolerance for large
// grids and far points. Compiles for the host and for the GPU; never build it with fast-math.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_FOLD_H
#define NUFFT_CORE_OPERATORS_NUFFT_FOLD_H

#include "core/operators/nufft/kernel/kernel.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

// The GPU compiler would otherwise fuse a product into the sum that follows it.
#ifdef __CUDA_ARCH__
#define FOLD_PRODUCT(a, b) __dmul_rn(a, b)
#else
#define FOLD_PRODUCT(a, b) ((a) * (b))
#endif

typedef struct double_double {
  double high, low;
} double_double;

// The map (x - centre) * scale.
typedef struct fold_map {
  double centre;
  double_double scale;
} fold_map;

typedef struct fold_axis {
  fold_map to_cells;
  double limit; // a coordinate is valid if fabs(x) <= limit, which NaN fails
  double cells, inverse_cells;
} fold_axis;

// The kernel covers `width` cells from `first`, wrapping round the grid. `fraction` is in [0, 1],
// and the kernel's offset is u = 1 - 2 fraction.
typedef struct fold_position {
  int32_t first;
  double fraction;
} fold_position;

NUFFT_SHARED double_double fold_add(double a, double b) {
  double sum = a + b, part = sum - a;
  double_double exact = {sum, (a - (sum - part)) + (b - part)};
  return exact;
}

NUFFT_SHARED double_double fold_apply(const fold_map *map, double x) {
  double_double shifted = fold_add(x, -map->centre);
  double high = FOLD_PRODUCT(shifted.high, map->scale.high);
  double low = fma(shifted.high, map->scale.high, -high) +
               fma(shifted.high, map->scale.low, shifted.low * map->scale.high);
  double_double product = {high, low};
  return product;
}

NUFFT_SHARED double_double fold_turns_per_radian(double times) {
  fold_map one_over_two_pi = {0, {0x1.45f306dc9c883p-3, -0x1.6b01ec5417056p-57}};
  return fold_apply(&one_over_two_pi, times);
}

// What the map gives beyond a whole number, in [-1/2, 1/2].
NUFFT_SHARED double fold_part_turn(const fold_map *to_turns, double x) {
  double_double turns = fold_apply(to_turns, x);
  double part = (turns.high - rint(turns.high)) + turns.low;
  return part - rint(part);
}

// `x` must be valid.
NUFFT_SHARED fold_position fold_coordinate(const fold_axis *axis, int width, double x) {
  double_double position = fold_apply(&axis->to_cells, x);
  double whole = floor(position.high), carry = floor(position.low + 0.5);
  double fraction = (position.high - whole) + (position.low - carry) - 0.5 * (width & 1);
  double spill = floor(fraction);
  // The first reduction makes the cell small enough to add to exactly. The second takes half a
  // cell in hand, so that a rounded quotient cannot fall on the wrong side.
  double cell = fma(-floor(whole * axis->inverse_cells), axis->cells, whole);
  cell += carry + spill + (1 - (width >> 1));
  cell = fma(-floor((cell + 0.5) * axis->inverse_cells), axis->cells, cell);
  fold_position folded = {(int32_t)cell, fraction - spill};
  return folded;
}

// Type 3 multiplies each point's value by exp(2 pi i turns) / divisor, over all its axes.
typedef struct fold_factor {
  bool turning, dividing;
  fold_map to_turns[3];
  fold_map to_frequency[3];
  kernel_series transform;
} fold_factor;

// The result is in [-2, 2].
NUFFT_SHARED double fold_turns(const fold_factor *factor, int dim, const double *x) {
  double turns = 0;
  for (int axis = 0; factor->turning && axis < dim; axis++)
    turns += fold_part_turn(&factor->to_turns[axis], x[axis]);
  return turns;
}

NUFFT_SHARED double fold_divisor(const fold_factor *factor, int dim, const double *x) {
  double divisor = 1;
  for (int axis = 0; factor->dividing && axis < dim; axis++) {
    const fold_map *map = &factor->to_frequency[axis];
    divisor *= kernel_transform(&factor->transform, (x[axis] - map->centre) * map->scale.high);
  }
  return divisor;
}

#endif
