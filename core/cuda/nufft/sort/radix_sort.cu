// Setting many points: measure their range, fold them, and radix sort them. Every kernel is bound
// by memory, the gather of cell offsets most of all.
#include "core/cuda/nufft/sort/folded.cuh"

#include <cub/device/device_radix_sort.cuh>

namespace {

__device__ void note_most(unsigned long long *most, double value) {
  for (int apart = 16; apart; apart /= 2)
    value = fmax(value, __shfl_xor_sync(ALL_LANES, value, apart));
  if (threadIdx.x % 32 == 0) raise_to(most, tiles_ordered_bits(__double_as_longlong(value), false));
}

__global__ void publish_stats(point_stats_slot slot) { publish(slot); }

constexpr int MEASURED_PER_THREAD = 16;

template <class T>
__global__ void measure(const __grid_constant__ tile_coordinates coordinates, int dim,
                        uint32_t count, point_stats *stats) {
  int axis = blockIdx.x % dim;
  const T *x = static_cast<const T *>(coordinates.axes[axis]);
  uint32_t first = blockIdx.x / dim * ITEM_THREADS * MEASURED_PER_THREAD + threadIdx.x;
  T values[MEASURED_PER_THREAD], lowest = INFINITY, highest = -INFINITY;
#pragma unroll
  for (int i = 0; i < MEASURED_PER_THREAD; i++)
    values[i] = x[min(first + i * ITEM_THREADS, count - 1)];
#pragma unroll
  for (int i = 0; i < MEASURED_PER_THREAD; i++) {
    if (!isfinite(values[i])) note_fault(stats, axis, min(first + i * ITEM_THREADS, count - 1));
    lowest = fmin(lowest, values[i]);
    highest = fmax(highest, values[i]);
  }
  note_most(&stats->negated_lowest[axis], -lowest);
  note_most(&stats->highest[axis], highest);
}

template <class T, int DIM>
__global__ void fold(const __grid_constant__ tile_points points,
                     const __grid_constant__ points_layout layout, tile_coordinates coordinates,
                     point_stats *stats) {
  int64_t index = item_index();
  if (index >= points.tiling.count) return;
  Folded<T, DIM> point(points.tiling, layout, coordinates, index);
  if (point.invalid_axis >= 0) note_fault(stats, point.invalid_axis, index);
  point.store(points, layout.factor, index, index);
}

// Finds where the run of equal keys that starts at `index` ends, if it is long.
__device__ void measure_most_per_key(const uint32_t *keys, uint32_t index, uint32_t count,
                                     point_stats *stats) {
  uint32_t key = keys[index], inside = index + TILE_FEW_PER_KEY, outside = count;
  if (inside >= count || keys[inside] != key) return;
  for (uint32_t leap = TILE_FEW_PER_KEY; outside - inside > 1;) {
    uint32_t probe = inside + min(leap, (outside - inside) / 2);
    if (keys[probe] == key) {
      inside = probe;
      leap = min(2 * leap, count);
    } else {
      outside = probe;
    }
  }
  raise_to(&stats->most_per_key, outside - index);
}

template <class T, int DIM>
__global__ void arrange(const __grid_constant__ tile_points points,
                        const CellOffsets<T, DIM> *__restrict__ unsorted, point_stats *stats) {
  int64_t index = item_index();
  uint32_t count = points.tiling.count;
  bool alone = false, follows = false;
  if (index < count) {
    uint32_t source = points.order[index];
    static_cast<CellOffsets<T, DIM> *>(points.cell_offsets)[index] = unsorted[source];
    follows = index > 0 && points.order[index - 1] + 1 == source;
    uint32_t key = points.keys[index];
    bool first = index == 0 || points.keys[index - 1] != key;
    if (first) measure_most_per_key(points.keys, index, count, stats);
    alone = first && (index + 1 == count || points.keys[index + 1] != key);
  }
  int lone_points = __syncthreads_count(alone), in_order = __syncthreads_count(follows);
  if (threadIdx.x == 0 && lone_points) atomicAdd(&stats->lone_points, lone_points);
  if (threadIdx.x == 0 && in_order) atomicAdd(&stats->in_order, in_order);
}

constexpr int INVERTED_PER_THREAD = 8;

// Each round of `blocks` blocks reads the whole order, and fills one segment of the ranks.
__global__ void invert(const uint32_t *__restrict__ order, uint32_t count, uint32_t blocks,
                       uint32_t segment, uint32_t *rank) {
  uint32_t round = blockIdx.x / blocks, sources[INVERTED_PER_THREAD];
  uint32_t first = (blockIdx.x - round * blocks) * ITEM_THREADS * INVERTED_PER_THREAD + threadIdx.x;
#pragma unroll
  for (int i = 0; i < INVERTED_PER_THREAD; i++)
    sources[i] = __ldcs(order + min(first + i * ITEM_THREADS, count - 1));
#pragma unroll
  for (int i = 0; i < INVERTED_PER_THREAD; i++)
    if (sources[i] - round * segment < segment)
      rank[sources[i]] = min(first + i * ITEM_THREADS, count - 1);
}

__global__ void change_sort_window(const __grid_constant__ tile_points points,
                                   int sort_window_shift, uint32_t *keys, uint32_t *positions) {
  int64_t position = item_index();
  if (position >= points.tiling.count) return;
  const tiling &tiles = points.tiling;
  keys[position] = points.order[position] >> sort_window_shift << (tiles.x_bits + tiles.y_bits) |
                   key_without_sort_window(tiles, points.keys[position]);
  positions[position] = position;
}

} // namespace

cudaError_t tiles_measure(const points_shape *shape, tile_coordinates coordinates,
                          point_stats *stats, cudaStream_t stream) {
  return with_precision(shape->single, [&](auto real) {
    int64_t blocks = blocks_for(shape->count, ITEM_THREADS * MEASURED_PER_THREAD) * shape->dim;
    return launch(measure<decltype(real)>, blocks, ITEM_THREADS, 0, {stream}, coordinates,
                  shape->dim, (uint32_t)shape->count, stats);
  });
}

cudaError_t tiles_publish(point_stats_slot slot, cudaStream_t stream) {
  return launch(publish_stats, 1, 1, 0, {stream}, slot);
}

cudaError_t tiles_fold(const tile_points *points, const points_layout *layout,
                       tile_coordinates coordinates, point_stats *stats, cudaStream_t stream) {
  return with_real_and_dim(points->tiling, [&](auto real, auto dim) {
    return launch_items(fold<decltype(real), decltype(dim)::value>, points->tiling.count, {stream},
                        *points, *layout, coordinates, stats);
  });
}

cudaError_t tiles_sort(uint32_t *keys[2], uint32_t *order[2], uint32_t count, int bits,
                       void *scratch, size_t *scratch_bytes, cudaStream_t stream) {
  cub::DoubleBuffer<uint32_t> key_buffers(keys[0], keys[1]), order_buffers(order[0], order[1]);
  cudaError_t result = cub::DeviceRadixSort::SortPairs(scratch, *scratch_bytes, key_buffers,
                                                       order_buffers, count, 0, bits, stream);
  keys[0] = key_buffers.Current();
  keys[1] = key_buffers.Alternate();
  order[0] = order_buffers.Current();
  order[1] = order_buffers.Alternate();
  return result;
}

cudaError_t tiles_arrange(const tile_points *points, const void *unsorted_cell_offsets,
                          point_stats *stats, cudaStream_t stream) {
  return with_real_and_dim(points->tiling, [&](auto real, auto dim) {
    using T = decltype(real);
    constexpr int DIM = decltype(dim)::value;
    return launch_items(arrange<T, DIM>, points->tiling.count, {stream}, *points,
                        static_cast<const CellOffsets<T, DIM> *>(unsorted_cell_offsets), stats);
  });
}

cudaError_t tiles_invert(const tile_points *points, int rounds, uint32_t *rank,
                         cudaStream_t stream) {
  uint32_t count = points->tiling.count;
  int64_t blocks = blocks_for(count, ITEM_THREADS * INVERTED_PER_THREAD);
  return launch(invert, blocks * rounds, ITEM_THREADS, 0, {stream}, points->order, count,
                (uint32_t)blocks, (uint32_t)blocks_for(count, rounds), rank);
}

cudaError_t tiles_change_sort_window(const tile_points *points, int sort_window_shift,
                                     uint32_t *keys, uint32_t *positions, cudaStream_t stream) {
  return launch_items(change_sort_window, points->tiling.count, {stream}, *points,
                      sort_window_shift, keys, positions);
}
