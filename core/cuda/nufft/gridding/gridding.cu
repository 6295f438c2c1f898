// Chooses the variant that spreads or interpolates, and clears and finishes a spread grid. Those
// two kernels are bound by memory.
#include "core/cuda/nufft/gridding/gridding.cuh"
#include "core/cuda/nufft/scaling.cuh"
#include "core/cuda/runtime/common.cuh"

namespace {

constexpr int CLEARED_PER_THREAD = 4;

// Its first blocks search the strengths instead.
__global__ void __launch_bounds__(ITEM_THREADS, 6)
    clear(uint4 *words, int64_t count, const __grid_constant__ ScaleSearch search) {
  await_earlier_kernels();
  if (blockIdx.x < search.blocks) return search.run();
  int64_t word =
      (int64_t)(blockIdx.x - search.blocks) * ITEM_THREADS * CLEARED_PER_THREAD + threadIdx.x;
#pragma unroll
  for (int i = 0; i < CLEARED_PER_THREAD; i++, word += ITEM_THREADS)
    if (word < count) words[word] = {};
}

__global__ void narrow(Grid wide, float4 *pairs) {
  await_earlier_kernels();
  int64_t pair = item_index(), count = wide.wide_pairs;
  const double *reals = static_cast<const double *>(wide.cells) + pair;
  if (pair < count)
    pairs[pair] = {(float)reals[0], (float)reals[count], (float)reals[2 * count],
                   (float)reals[3 * count]};
}

// Calls `use` with the tiling's real type, dimension and packing as types.
template <class Use> cudaError_t with_variant(const tiling &tiles, Use use) {
  return with_precision(tiles.single, [&](auto real) {
    return with_constant<1, 3>(tiles.dim, [&](auto dim) {
      return with_constant<0, 1>(tiles.real, [&](auto packed) { return use(real, dim, packed); });
    });
  });
}

} // namespace

cudaError_t tiles_spread(const tile_points *points, const nufft_kernel *kernel,
                         const stage_arguments *arguments, bool wide, cuda_queue queue) {
  const tiling &tiles = points->tiling;
  int64_t cells = arguments->vectors * tiles.cells[0] * tiles.cells[1] * tiles.cells[2];
  Grid grid = wide ? Grid{arguments->scratch, cells / 2} : Grid{arguments->grid, 0};
  int64_t words = tiles.single && !wide ? cells / 2 : cells;
  ScaleSearch search(arguments->search);
  cudaError_t result =
      launch(clear, search.blocks + blocks_for(words, ITEM_THREADS * CLEARED_PER_THREAD),
             ITEM_THREADS, 0, queue, static_cast<uint4 *>(grid.cells), words, search);
  if (result) return result;
  result = with_variant(tiles, [&](auto real, auto dim, auto packed) {
    return spread_variant<decltype(real), decltype(dim)::value, decltype(packed)::value>(
        *points, *kernel, *arguments, grid, queue);
  });
  if (result || !wide) return result;
  return launch_items(narrow, grid.wide_pairs, queue, grid, static_cast<float4 *>(arguments->grid));
}

cudaError_t tiles_interpolate(const tile_points *points, const nufft_kernel *kernel,
                              const stage_arguments *arguments, cuda_queue queue) {
  return with_variant(points->tiling, [&](auto real, auto dim, auto packed) {
    return interpolate_variant<decltype(real), decltype(dim)::value, decltype(packed)::value>(
        *points, *kernel, *arguments, queue);
  });
}
