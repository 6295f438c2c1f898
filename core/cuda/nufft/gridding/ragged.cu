// The kernel round core/operators/nufft/ragged_point.h. Each thread takes one point, and finds its
// set by bisection. Scattered loads and atomic additions bound it.
#include "core/cuda/linop/vectors.h"
#include "core/cuda/nufft/gridding/ragged.h"
#include "core/cuda/runtime/common.cuh"

namespace {

template <int DIM, bool SPREADING> __global__ void each(const __grid_constant__ ragged_work work) {
  int64_t point = work.begin + item_index();
  if (point >= work.end) return;
  int64_t set = 0; // offsets[set] <= point < offsets[past]
  for (int64_t past = work.sets; past - set > 1;) {
    int64_t middle = (set + past) / 2;
    (work.offsets[middle] <= point ? set : past) = middle;
  }
  if (!ragged_skips(&work, set)) ragged_point(&work, DIM, SPREADING, set, point);
}

template <bool SPREADING> cudaError_t launch_each(const ragged_work &work, cudaStream_t stream) {
  if (work.begin == work.end) return cudaSuccess;
  return with_constant<1, 3>(work.shape.points.dim, [&](auto dim) {
    return launch_items(each<decltype(dim)::value, SPREADING>, work.end - work.begin, {stream},
                        work);
  });
}

} // namespace

cudaError_t ragged_spread(const ragged_work *work, cudaStream_t stream) {
  const ragged_grid &grids = work->grids;
  vector_work carrying = ragged_carrying(work, grids, work->sets);
  cudaError_t result = cudaMemsetAsync(
      grids.cells, 0, carrying.count * stage_complex_bytes(carrying.single), stream);
  if (!result && grids.carries)
    result = cudaMemsetAsync(grids.carries, 0, carrying.count * sizeof(vector_value), stream);
  if (!result) result = launch_each<true>(*work, stream);
  return result || !grids.carries ? result : vectors_run(&carrying, stream);
}

cudaError_t ragged_interpolate(const ragged_work *work, cudaStream_t stream) {
  return launch_each<false>(*work, stream);
}
