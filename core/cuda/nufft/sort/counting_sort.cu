// Setting few points: a counting sort in one cooperative launch, since launches would otherwise
// take most of the time. Its four phases clear the counts, count the keys, turn the counts into
// starts, and scatter the points. It is bound by the latency of memory and of the barriers between
// them.
#include "core/cuda/nufft/sort/folded.cuh"

#include <cooperative_groups.h>
#include <cub/block/block_scan.cuh>

namespace {

constexpr int THREADS = COUNTING_SORT_MAX_BLOCKS, BLOCKS_PER_MULTIPROCESSOR = 2;

using Scan = cub::BlockScan<uint32_t, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

// A count for each key, in a segment for each block.
struct Counts {
  uint32_t *totals; // of the segments
  uint32_t *words;
  uint32_t keys;
  int segment_bits;

  // Returns the count before this point. Equal keys in a warp share an atomic, which helps in
  // clusters.
  __device__ uint32_t add(uint32_t key) const {
    unsigned active = __activemask(), peers = __match_any_sync(active, key),
             lane = threadIdx.x % 32;
    int leader = __ffs(peers) - 1;
    uint32_t before = lane == leader ? atomicAdd(words + key, __popc(peers)) : 0;
    return __shfl_sync(active, before, leader) + __popc(peers & ((1U << lane) - 1));
  }

  // Replaces each count of this block's segment by the sum of those before it there.
  __device__ void accumulate(Scan::TempStorage &scratch, point_stats *stats) const {
    uint32_t first = blockIdx.x << segment_bits, end = min(first + (1U << segment_bits), keys);
    uint32_t total = 0, most_per_key = 0, lone_points = 0;
    for (uint32_t base = first; base < end; base += THREADS) {
      uint32_t key = base + threadIdx.x, count = key < end ? words[key] : 0, start, sum;
      Scan(scratch).ExclusiveSum(count, start, sum);
      if (key < end) words[key] = total + start;
      total += sum;
      most_per_key = max(most_per_key, count);
      lone_points += __syncthreads_count(count == 1);
    }
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
    if (threadIdx.x == 0 && lone_points) atomicAdd(&stats->lone_points, lone_points);
    for (int apart = 16; apart; apart /= 2)
      most_per_key = max(most_per_key, __shfl_xor_sync(ALL_LANES, most_per_key, apart));
    if (threadIdx.x % 32 == 0 && most_per_key) atomicMax(&stats->most_per_key, most_per_key);
  }
};

template <class T, int DIM>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    sort(const __grid_constant__ tile_points points, const __grid_constant__ points_layout layout,
         tile_coordinates coordinates, Counts counts, point_stats_slot slot) {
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

cudaError_t tiles_counting_sort(const tile_points *points, const points_layout *layout,
                                tile_coordinates coordinates, int key_bits, uint32_t *scratch,
                                point_stats_slot slot, int multiprocessors, cudaStream_t stream) {
  Counts counts = {scratch, scratch + COUNTING_SORT_MAX_BLOCKS, 1U << key_bits, 0};
  int64_t blocks = std::min<int64_t>(
      blocks_for(std::max(points->tiling.count, counts.keys), THREADS),
      std::min<int>(BLOCKS_PER_MULTIPROCESSOR * multiprocessors, COUNTING_SORT_MAX_BLOCKS));
  while (blocks << counts.segment_bits < counts.keys) counts.segment_bits++;

  cudaLaunchAttribute together = {cudaLaunchAttributeCooperative};
  together.val.cooperative = 1;
  cudaLaunchConfig_t config = {dim3((unsigned)blocks), dim3(THREADS), 0, stream, &together, 1};
  return with_real_and_dim(points->tiling, [&](auto real, auto dim) {
    return cudaLaunchKernelEx(&config, sort<decltype(real), decltype(dim)::value>, *points, *layout,
                              coordinates, counts, slot);
  });
}
