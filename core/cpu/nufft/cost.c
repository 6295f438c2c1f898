// The constants are nanoseconds, fitted to an AMD EPYC core with AVX2. The planner needs only their
// ratios.
#include "core/cpu/nufft/cost.h"

#include "core/cpu/nufft/spectrum.h"
#include "core/cpu/nufft/tiling.h"

// For each point: reaching its value, in the caller's order or out of it, and one term of a
// polynomial. Then one vector of cells, added or read.
static const double IN_ORDER = 2.5, SORTED = 6, TERM = 0.17, SPREAD = 0.62, INTERPOLATE = 0.45;

// For each byte of the grid, and of the tiles' buffers.
static const double GRID_BYTE = 0.05, BUFFER_BYTE = 0.11;

// For each cell in double precision: a pass's copies, each halving of its length, and what a long
// 1D grid adds for its second pass and twiddle factors.
static const double PASS = 1.6, HALVING = 0.38, MATRIX = 5;
static const double SINGLE_SHARE = 0.65;

double cost_points(const points_shape *shape) {
  cpu_tiling tiling = tiling_make(shape);
  double width = shape->width, lanes = shape->single ? 8 : 4;
  double rows = 1;
  for (int axis = 1; axis < shape->dim; axis++)
    rows *= tiling_reach(shape->width, shape->dim, shape->real, axis);
  double touched = rows * ceil((2 * width + lanes - 2) / lanes);
  double point = (tiling.count == 1 ? IN_ORDER : SORTED) +
                 (shape->interpolating ? INTERPOLATE : SPREAD) * touched;
  double weights = TERM * shape->dim * (width + 1) * (width + 5) / lanes;
  double buffers = fmin((double)shape->count, ceil(shape->filled * (double)tiling.count));
  double memory = (double)stage_complex_bytes(shape->single) *
                  (GRID_BYTE * (double)stage_volume(shape->cells) +
                   BUFFER_BYTE * buffers * (double)tiling.buffer_cells);
  // A stack shares its weights, but counting that would tie the choice of plan to the stack's size.
  return 1e-9 * (double)shape->vectors * ((double)shape->count * (point + weights) + memory);
}

// FFTW's unmeasured plans take twice as long with two factors of 3, and in single precision fill
// their vectors only with four factors of 2.
static double awkwardness(const spectrum_shape *shape, int64_t length) {
  if (length % 9 == 0) return 2;
  return shape->single && length % 16 != 0 ? 1.5 : 1;
}

double cost_spectrum(const spectrum_shape *shape) {
  double size = (double)stage_volume(shape->cells),
         total = spectrum_is_long(shape) ? MATRIX * size : 0;
  for (int axis = 0; axis < shape->dim; axis++) {
    double cells = (double)shape->cells[axis];
    total += size * (PASS + HALVING * log2(cells) * awkwardness(shape, shape->cells[axis]));
    size *= (double)shape->modes[axis] / cells;
  }
  return 1e-9 * (shape->single ? SINGLE_SHARE : 1) * total;
}
