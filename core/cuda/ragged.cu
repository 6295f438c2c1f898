// The kernels round core/nufft/ragged_point.h, with a thread for each point.
//
// Where a grid fits in shared memory, a block spreads one set there and writes the grid once, which
// bounds it. Otherwise threads find their sets by bisection, and scattered loads and atomic
// additions bound them.
#include "core/cuda/common.cuh"
#include "core/cuda/ragged.h"
#include "core/cuda/vectors.h"

#include <algorithm>

namespace {

constexpr int MOST_THREADS = 1024;

template <bool SPREADING> __global__ void each(const __grid_constant__ ragged_work work) {
  int64_t point = work.begin + item_index();
  if (point >= work.end) return;
  int64_t set = 0; // offsets[set] <= point < offsets[past]
  for (int64_t past = work.sets; past - set > 1;) {
    int64_t middle = (set + past) / 2;
    (work.offsets[middle] <= point ? set : past) = middle;
  }
  if (!ragged_skips(&work, set)) ragged_point(&work, SPREADING, ragged_grid_of(&work, set), point);
}

// Sums of floats that need carries are wholly in those, and so are doubles.
template <class T, class Sum>
__global__ void __launch_bounds__(MOST_THREADS)
    spread_whole(const __grid_constant__ ragged_work work, int cells) {
  extern __shared__ uint4 shared[];
  auto *sums = reinterpret_cast<Complex<Sum> *>(shared);
  if (ragged_skips(&work, blockIdx.x)) return;
  int64_t begin = work.offsets[blockIdx.x], end = work.offsets[blockIdx.x + 1];
  for (int cell = threadIdx.x; cell < cells; cell += blockDim.x) sums[cell] = {};
  __syncthreads();
  ragged_grid own = {sums, sizeof(Sum) > sizeof(T) ? reinterpret_cast<double *>(sums) : nullptr};
  for (int64_t point = begin + threadIdx.x; point < end; point += blockDim.x)
    ragged_point(&work, true, own, point);
  __syncthreads();
  auto *grid = static_cast<Complex<T> *>(ragged_grid_of(&work, blockIdx.x).cells);
  for (int cell = threadIdx.x; cell < cells; cell += blockDim.x)
    grid[cell] = {T(sums[cell].re), T(sums[cell].im)};
}

} // namespace

cudaError_t ragged_spread_whole(const ragged_work *work, int shared_limit, cudaStream_t stream) {
  const ragged_shape &shape = work->shape;
  auto kernel = !shape.points.single ? spread_whole<double, double>
                : shape.carried      ? spread_whole<float, double>
                                     : spread_whole<float, float>;
  int64_t cells = stage_volume(shape.points.cells), bytes = ragged_whole_bytes(&shape);
  int64_t threads = 32 * blocks_for(std::max(shape.largest, cells / 16), 32);
  cudaError_t result = allow_shared_bytes(kernel, shared_limit);
  return result ? result
                : launch(kernel, work->sets, (int)std::clamp<int64_t>(threads, 64, MOST_THREADS),
                         bytes, {stream}, *work, (int)cells);
}

cudaError_t ragged_spread(const ragged_work *work, cudaStream_t stream) {
  const ragged_grid &grids = work->grids;
  vector_work carrying = ragged_carrying(work, grids, work->sets);
  cudaError_t result = cudaMemsetAsync(
      grids.cells, 0, carrying.count * stage_complex_bytes(carrying.single), stream);
  if (result || work->begin == work->end) return result;
  if (grids.carries)
    result = cudaMemsetAsync(grids.carries, 0, carrying.count * sizeof(vector_value), stream);
  if (!result) result = launch_items(each<true>, work->end - work->begin, {stream}, *work);
  return result || !grids.carries ? result : vectors_run(&carrying, stream);
}

cudaError_t ragged_interpolate(const ragged_work *work, cudaStream_t stream) {
  if (work->begin == work->end) return cudaSuccess;
  return launch_items(each<false>, work->end - work->begin, {stream}, *work);
}
