#include "core/cpu/cost.h"

#include "core/cpu/tiling.h"

double cost_points(const points_shape *shape) {
  cpu_tiling tiling = tiling_make(shape);
  double width = shape->width, lanes = shape->single ? 8 : 4;
  double across = ceil((2 * width + lanes - 2) / lanes);
  double rows = shape->dim == 1 ? 1 : shape->dim == 2 ? width : width * width;
  double weights = 0.1 * shape->dim * (width + 1) * (width + 5) / lanes;
  double point = 2 + weights + (shape->interpolating ? 0.25 : 0.4) * across * rows;
  double buffers = fmin((double)shape->count, shape->filled * (double)tiling.count);
  double cells = (double)stage_volume(shape->cells) + buffers * (double)tiling.buffer_cells;
  return 1e-9 * (double)shape->vectors * ((double)shape->count * point + 4 * cells / lanes);
}

double cost_spectrum(const spectrum_shape *shape) {
  double size = (double)stage_volume(shape->cells), total = 0;
  for (int axis = 0; axis < shape->dim; axis++) {
    double cells = (double)shape->cells[axis];
    total += size * (1 + (shape->single ? 0.1 : 0.2) * log2(cells));
    size *= (double)shape->modes[axis] / cells;
  }
  return 1e-9 * total;
}
