#include "core/cpu/nufft/periods.h"

#include <string.h>

static void add_cells(void *sums, const void *terms, int64_t cells, bool single) {
  for (int64_t i = 0; single && i < 2 * cells; i++) ((float *)sums)[i] += ((const float *)terms)[i];
  for (int64_t i = 0; !single && i < 2 * cells; i++)
    ((double *)sums)[i] += ((const double *)terms)[i];
}

static void scale_cells(void *to, const void *from, int64_t cells, bool single, double factor) {
  for (int64_t i = 0; single && i < 2 * cells; i++)
    ((float *)to)[i] = (float)factor * ((const float *)from)[i];
  for (int64_t i = 0; !single && i < 2 * cells; i++)
    ((double *)to)[i] = factor * ((const double *)from)[i];
}

int cpu_periods(const backend_call *call, const spectrum_shape *shape, bool summing,
                const stage_arguments *arguments) {
  (void)call;
  const int64_t *modes = shape->modes;
  int64_t cell_bytes = stage_complex_bytes(shape->single);
  if (summing) memset(arguments->values, 0, arguments->vectors * stage_volume(modes) * cell_bytes);
  for (int64_t cell = 0; cell < arguments->vectors * stage_volume(shape->cells); cell += modes[0]) {
    char *grid = (char *)arguments->grid + cell * cell_bytes;
    char *row = (char *)arguments->values + stage_period_index(shape, cell) * cell_bytes;
    if (summing)
      add_cells(row, grid, modes[0], shape->single);
    else
      scale_cells(grid, row, modes[0], shape->single,
                  scaling_factor(arguments->scales, shape->single,
                                 cell / stage_volume(shape->cells), false));
  }
  for (int64_t vector = 0; summing && vector < arguments->vectors; vector++) {
    char *sums = (char *)arguments->values + vector * stage_volume(modes) * cell_bytes;
    scale_cells(sums, sums, stage_volume(modes), shape->single,
                scaling_factor(arguments->scales, shape->single, vector, true));
  }
  return NUFFT_OK;
}
