#include "core/cpu/nufft/cost.h"

#include "core/cpu/nufft/spectrum.h"
#include "core/cpu/nufft/tiling.h"

double cost_points(const points_shape *shape) {
  cpu_tiling tiling = tiling_make(shape);
  double width = shape->width, lanes = shape->single ? 8 : 4;
  double rows = 1;
  for (int axis = 1; axis < shape->dim; axis++)
    rows *= tiling_reach(shape->width, shape->dim, shape->real, axis);
  double touched = rows * ceil((2 * width + lanes - 2) / lanes);
  double point =
      (tiling.count == 1 ? cpu_costs.in_order_value_ns : cpu_costs.sorted_value_ns) +
      (shape->interpolating ? cpu_costs.read_vector_ns : cpu_costs.spread_vector_ns) * touched;
  double weights = cpu_costs.horner_term_ns * shape->dim * (width + 1) * (width + 5) / lanes;
  double buffers = fmin((double)shape->count, ceil(shape->filled * (double)tiling.count));
  double memory = (double)stage_complex_bytes(shape->single) *
                  (cpu_costs.grid_byte_ns * (double)stage_volume(shape->cells) +
                   cpu_costs.buffer_byte_ns * buffers * (double)tiling.buffer_cells);
  // A stack shares its weights, but counting that would tie the choice of plan to the stack's size.
  return 1e-9 * (double)shape->vectors * ((double)shape->count * (point + weights) + memory);
}

// FFTW's unmeasured plans take twice as long with two factors of 3, and in single precision fill
// their vectors only with four factors of 2.
static double awkwardness(const spectrum_shape *shape, int64_t length) {
  if (length % 9 == 0) return cpu_costs.fft_threes_factor;
  return shape->single && length % 16 != 0 ? cpu_costs.fft_unfilled_factor : 1;
}

double cost_spectrum(const spectrum_shape *shape) {
  double size = (double)stage_volume(shape->cells),
         total = spectrum_is_long(shape) ? cpu_costs.fft_matrix_ns * size : 0;
  for (int axis = 0; axis < shape->dim; axis++) {
    double cells = (double)shape->cells[axis];
    total += size * (cpu_costs.fft_pass_ns + cpu_costs.fft_halving_ns * log2(cells) *
                                                 awkwardness(shape, shape->cells[axis]));
    size *= (double)shape->modes[axis] / cells;
  }
  return 1e-9 * (shape->single ? cpu_costs.fft_single_factor : 1) * total;
}
