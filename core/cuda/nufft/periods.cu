// Between the caller's grid and a whole number of copies of it. Each thread takes one output, and
// both kernels are bound by memory.
#include "core/cuda/nufft/periods.h"
#include "core/cuda/runtime/common.cuh"

namespace {

template <class T>
__global__ void repeat(const __grid_constant__ spectrum_shape shape, int64_t count,
                       const Complex<T> *values, Complex<T> *grid, value_scales scales) {
  int64_t cell = item_index();
  if (cell >= count) return;
  T scaling = T(scaling_factor(scales, sizeof(T) == 4, cell / stage_volume(shape.cells), false));
  grid[cell] = values[stage_period_index(&shape, cell)] * scaling;
}

template <class T>
__global__ void sum(const __grid_constant__ spectrum_shape shape, int64_t count,
                    const Complex<T> *grid, Complex<T> *values, value_scales scales) {
  int64_t index = item_index();
  if (index >= count) return;
  const int64_t *modes = shape.modes, *cells = shape.cells;
  int64_t row = index / modes[0], plane = row / modes[1];
  grid += plane / modes[2] * stage_volume(cells);
  Complex<T> total = {};
  for (int64_t z = plane % modes[2]; z < cells[2]; z += modes[2])
    for (int64_t y = row % modes[1]; y < cells[1]; y += modes[1])
      for (int64_t x = index % modes[0]; x < cells[0]; x += modes[0])
        total = total + grid[(z * cells[1] + y) * cells[0] + x];
  values[index] = total * T(scaling_factor(scales, sizeof(T) == 4, plane / modes[2], true));
}

} // namespace

cudaError_t periods_run(const spectrum_shape *shape, bool summing, const stage_arguments *arguments,
                        cudaStream_t stream) {
  return with_precision(shape->single, [&](auto real) {
    using T = decltype(real);
    auto *grid = static_cast<Complex<T> *>(arguments->grid),
         *values = static_cast<Complex<T> *>(arguments->values);
    int64_t count = arguments->vectors * stage_volume(summing ? shape->modes : shape->cells);
    return summing ? launch_items(sum<T>, count, {stream}, *shape, count, grid, values,
                                  arguments->scales)
                   : launch_items(repeat<T>, count, {stream}, *shape, count, values, grid,
                                  arguments->scales);
  });
}
