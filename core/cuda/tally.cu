// Setting few points: a counting sort in one cooperative launch, since launches would otherwise
// take most of the time. Its four phases clear the counts, count the keys, turn the counts into
// starts, and place the points. It is bound by the latency of memory and of the barriers between
// them.
#include "core/cuda/folded.cuh"

#include <cooperative_groups.h>
#include <cub/block/block_scan.cuh>

namespace {

constexpr int THREADS = TILE_TALLY_MAX_BLOCKS, BLOCKS_PER_MULTIPROCESSOR = 2;

using Scan = cub::BlockScan<uint32_t, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

// A count for each key, in a segment for each block.
struct Counts {
  uint32_t *totals; // of the segments
  uint32_t *words;
  uint32_t keys;
  int segment_bits;

  // Returns the count before this point. Equal keys in a warp share an atomic, for piles' sake.
  __device__ uint32_t add(uint32_t key) const {
    unsigned active = __activemask(), peers = __match_any_sync(active, key),
             lane = threadIdx.x % 32;
    int leader = __ffs(peers) - 1;
    uint32_t before = lane == leader ? atomicAdd(words + key, __popc(peers)) : 0;
    return __shfl_sync(active, before, leader) + __popc(peers & ((1U << lane) - 1));
  }

  // Replaces each count of this block's segment by the sum of those before it there.
  __device__ void accumulate(Scan::TempStorage &scratch, tile_findings *findings) const {
    uint32_t first = blockIdx.x << segment_bits, end = min(first + (1U << segment_bits), keys);
    uint32_t total = 0, pile = 0, stragglers = 0;
    for (uint32_t base = first; base < end; base += THREADS) {
      uint32_t key = base + threadIdx.x, count = key < end ? words[key] : 0, start, sum;
      Scan(scratch).ExclusiveSum(count, start, sum);
      if (key < end) words[key] = total + start;
      total += sum;
      pile = max(pile, count);
      stragglers += __syncthreads_count(count == 1);
    }
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
    if (threadIdx.x == 0 && stragglers) atomicAdd(&findings->stragglers, stragglers);
    for (int apart = 16; apart; apart /= 2)
      pile = max(pile, __shfl_xor_sync(ALL_LANES, pile, apart));
    if (threadIdx.x % 32 == 0 && pile) atomicMax(&findings->pile, pile);
  }
};

template <class T, int DIM>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    sort(const __grid_constant__ tile_points points, const __grid_constant__ points_layout layout,
         tile_coordinates coordinates, Counts counts, tile_findings_slot slot) {
  __shared__ Scan::TempStorage scratch;
  __shared__ uint32_t segment_starts[THREADS];
  cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  const tiling &tiles = points.tiling;
  uint32_t first = blockIdx.x * THREADS + threadIdx.x, step = gridDim.x * THREADS;

  for (uint32_t key = first; key < counts.keys; key += step) counts.words[key] = 0;
  grid.sync();

  for (uint32_t index = first; index < tiles.count; index += step) {
    Folded<T, DIM> point(tiles, layout, coordinates, index);
    if (point.invalid_axis >= 0) note_fault(slot.device, point.invalid_axis, index);
    counts.add(point.key);
  }
  grid.sync();

  counts.accumulate(scratch, slot.device);
  grid.sync();

  if (first == step - 1) publish(slot);
  Scan(scratch).ExclusiveSum(threadIdx.x < gridDim.x ? counts.totals[threadIdx.x] : 0,
                             segment_starts[threadIdx.x]);
  __syncthreads();
  for (uint32_t index = first; index < tiles.count; index += step) {
    Folded<T, DIM> point(tiles, layout, coordinates, index);
    uint32_t position = segment_starts[point.key >> counts.segment_bits] + counts.add(point.key);
    point.store(points, layout.factor, index, position);
  }
}

} // namespace

cudaError_t tiles_tally(const tile_points *points, const points_layout *layout,
                        tile_coordinates coordinates, int key_bits, uint32_t *scratch,
                        tile_findings_slot slot, int multiprocessors, cudaStream_t stream) {
  Counts counts = {scratch, scratch + TILE_TALLY_MAX_BLOCKS, 1U << key_bits, 0};
  int64_t blocks = std::min<int64_t>(
      blocks_for(std::max(points->tiling.count, counts.keys), THREADS),
      std::min<int>(BLOCKS_PER_MULTIPROCESSOR * multiprocessors, TILE_TALLY_MAX_BLOCKS));
  while (blocks << counts.segment_bits < counts.keys) counts.segment_bits++;

  cudaLaunchAttribute together = {cudaLaunchAttributeCooperative};
  together.val.cooperative = 1;
  cudaLaunchConfig_t config = {dim3((unsigned)blocks), dim3(THREADS), 0, stream, &together, 1};
  return with_real_and_dim(points->tiling, [&](auto real, auto dim) {
    return cudaLaunchKernelEx(&config, sort<decltype(real), decltype(dim)::value>, *points, *layout,
                              coordinates, counts, slot);
  });
}
