// Setting points: measure their range, fold them into keys and places (see tiles.h), sort them.
// Every kernel takes one point a thread and is bound by memory, the gather of places most of all.
#include "core/cuda/point.cuh"

#include <cub/block/block_radix_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

namespace {

__device__ void note_fault(tile_findings *findings, int axis, uint32_t index) {
  unsigned long long fault = (unsigned long long)axis << 32 | index;
  // Reading first spares an array of NaNs from queueing on one atomic.
  if (fault < *(volatile unsigned long long *)&findings->fault) atomicMin(&findings->fault, fault);
}

__device__ void note_least(unsigned long long *least, double value) {
  for (int apart = 16; apart; apart /= 2)
    value = fmin(value, __shfl_xor_sync(ALL_LANES, value, apart));
  unsigned long long bits = tiles_ordered_bits(__double_as_longlong(value), false);
  if (threadIdx.x % 32 == 0 && bits < *(volatile unsigned long long *)least) atomicMin(least, bits);
}

constexpr int MEASURED_PER_THREAD = 16;

template <class T>
__global__ void measure(const T *__restrict__ x, int axis, uint32_t count,
                        tile_findings *findings) {
  uint32_t first = blockIdx.x * ITEM_THREADS * MEASURED_PER_THREAD + threadIdx.x;
  T values[MEASURED_PER_THREAD], lowest = INFINITY, highest = -INFINITY;
#pragma unroll
  for (int i = 0; i < MEASURED_PER_THREAD; i++)
    values[i] = x[min(first + i * ITEM_THREADS, count - 1)];
#pragma unroll
  for (int i = 0; i < MEASURED_PER_THREAD; i++) {
    if (!isfinite(values[i])) note_fault(findings, axis, min(first + i * ITEM_THREADS, count - 1));
    lowest = fmin(lowest, values[i]);
    highest = fmax(highest, values[i]);
  }
  note_least(&findings->lowest[axis], lowest);
  note_least(&findings->negated_highest[axis], -highest);
}

// One of the caller's points.
template <class T, int DIM> struct Folded {
  double x[3] = {};
  int invalid_axis = -1;
  uint32_t key;
  Places<T, DIM> places;

  __device__ Folded(const tiling &tiles, const points_layout &layout, tile_coordinates coordinates,
                    uint32_t index) {
#pragma unroll
    for (int axis = 0; axis < DIM; axis++)
      x[axis] = static_cast<const T *>(coordinates.axes[axis])[index];
    uint32_t fields[3] = {};
#pragma unroll
    for (int axis = DIM - 1; axis >= 0; axis--) {
      if (!(fabs(x[axis]) <= layout.axes[axis].limit)) {
        invalid_axis = axis;
        x[axis] = 0;
      }
      fold_place place = fold_coordinate(&layout.axes[axis], tiles.width, x[axis]);
      uint32_t bin = axis < 2 ? tiles.bin[axis % 2] : 1;
      fields[axis] = (uint32_t)place.first / bin;
      int cell = place.first - fields[axis] * bin;
      if (DIM == 1) {
        cell += fields[0] % TILE_BINS_1D * TILE_CELLS;
        fields[0] /= TILE_BINS_1D;
      }
      places.axis[axis] = place_make<T>(cell, place.fraction);
    }
    key = index >> tiles.window_shift;
    key = key << tiles.slab_bits | fields[2] >> tiles.plane_bits;
    key = key << tiles.y_bits | fields[1];
    key = key << tiles.x_bits | fields[0];
    key = key << tiles.plane_bits | key_plane(tiles, fields[2]);
  }

  __device__ void store(const tile_points &points, const fold_factor &factor, uint32_t index,
                        uint32_t position) const {
    points.keys[position] = key;
    points.order[position] = index;
    static_cast<Places<T, DIM> *>(points.places)[position] = places;
    if (points.factor_reals == 0) return;
    double size = 1 / fold_divisor(&factor, DIM, x), sine, cosine;
    if (points.factor_reals == 1) {
      static_cast<T *>(points.factors)[index] = size;
      return;
    }
    sincospi(2 * fold_turns(&factor, DIM, x), &sine, &cosine);
    static_cast<Complex<T> *>(points.factors)[index] = {T(size * cosine), T(size * sine)};
  }
};

template <class T, int DIM>
__global__ void fold(const __grid_constant__ tile_points points,
                     const __grid_constant__ points_layout layout, tile_coordinates coordinates,
                     tile_findings *findings) {
  int64_t index = item_index();
  if (index >= points.tiling.count) return;
  Folded<T, DIM> point(points.tiling, layout, coordinates, index);
  if (point.invalid_axis >= 0) note_fault(findings, point.invalid_axis, index);
  point.store(points, layout.factor, index, index);
}

constexpr int LOCAL_THREADS = 512, LOCAL_ITEMS = (1 << TILE_LOCAL_SHIFT) / LOCAL_THREADS;

// Folding a point again costs less than carrying its places through the sort.
template <class T, int DIM>
__global__ void __launch_bounds__(LOCAL_THREADS)
    fold_locally(const __grid_constant__ tile_points points,
                 const __grid_constant__ points_layout layout, tile_coordinates coordinates,
                 tile_findings *findings, uint64_t *alarm, uint64_t ticket) {
  const tiling &tiles = points.tiling;
  uint32_t first = blockIdx.x << TILE_LOCAL_SHIFT, keys[LOCAL_ITEMS], order[LOCAL_ITEMS];
#pragma unroll
  for (int i = 0; i < LOCAL_ITEMS; i++) {
    order[i] = first + threadIdx.x * LOCAL_ITEMS + i;
    keys[i] = order[i] < tiles.count ? Folded<T, DIM>(tiles, layout, coordinates, order[i]).key
                                     : UINT32_MAX;
  }
  cub::BlockRadixSort<uint32_t, LOCAL_THREADS, LOCAL_ITEMS, uint32_t>().SortBlockedToStriped(
      keys, order, 0, tiles.plane_bits + tiles.x_bits + tiles.y_bits + tiles.slab_bits);
#pragma unroll
  for (int i = 0; i < LOCAL_ITEMS; i++) {
    if (order[i] >= tiles.count) continue;
    Folded<T, DIM> point(tiles, layout, coordinates, order[i]);
    if (point.invalid_axis >= 0 && findings) note_fault(findings, point.invalid_axis, order[i]);
    if (point.invalid_axis >= 0 && !findings) *alarm = ticket;
    point.store(points, layout.factor, order[i], first + i * LOCAL_THREADS + threadIdx.x);
  }
}

// The first point of a long run of equal keys finds where it ends.
__device__ void note_pile(const uint32_t *keys, uint32_t index, uint32_t count,
                          tile_findings *findings) {
  uint32_t key = keys[index], inside = index + TILE_SHORT_PILE, outside = count;
  if ((index > 0 && keys[index - 1] == key) || inside >= count || keys[inside] != key) return;
  for (uint32_t leap = TILE_SHORT_PILE; outside - inside > 1;) {
    uint32_t probe = inside + min(leap, (outside - inside) / 2);
    if (keys[probe] == key) {
      inside = probe;
      leap = min(2 * leap, count);
    } else {
      outside = probe;
    }
  }
  atomicMin(&findings->not_pile, ~(unsigned long long)(outside - index));
}

template <class T, int DIM>
__global__ void arrange(const __grid_constant__ tile_points points,
                        const Places<T, DIM> *__restrict__ unsorted, uint32_t *rank,
                        tile_findings *findings) {
  int64_t index = item_index();
  if (index >= points.tiling.count) return;
  uint32_t source = points.order[index];
  static_cast<Places<T, DIM> *>(points.places)[index] = unsorted[source];
  if (rank) rank[source] = index;
  note_pile(points.keys, index, points.tiling.count, findings);
}

template <class Use> cudaError_t with_real_and_dim(const tiling &tiles, Use use) {
  return with_precision(tiles.single, [&](auto real) {
    return with_constant<1, 3>(tiles.dim, [&](auto dim) { return use(real, dim); });
  });
}

} // namespace

cudaError_t tiles_measure(const points_shape *shape, tile_coordinates coordinates,
                          tile_findings *findings, cudaStream_t stream) {
  return with_precision(shape->single, [&](auto real) {
    using T = decltype(real);
    cudaError_t result = cudaSuccess;
    for (int axis = 0; axis < shape->dim && !result; axis++)
      result = launch_items(measure<T>, blocks_for(shape->count, MEASURED_PER_THREAD), {stream},
                            static_cast<const T *>(coordinates.axes[axis]), axis,
                            (uint32_t)shape->count, findings);
    return result;
  });
}

cudaError_t tiles_fold_locally(const tile_points *points, const points_layout *layout,
                               tile_coordinates coordinates, tile_findings *findings,
                               uint64_t *alarm, uint64_t ticket, cudaStream_t stream) {
  return with_real_and_dim(points->tiling, [&](auto real, auto dim) {
    return launch(fold_locally<decltype(real), decltype(dim)::value>,
                  blocks_for(points->tiling.count, 1 << TILE_LOCAL_SHIFT), LOCAL_THREADS, 0,
                  {stream}, *points, *layout, coordinates, findings, alarm, ticket);
  });
}

cudaError_t tiles_fold(const tile_points *points, const points_layout *layout,
                       tile_coordinates coordinates, tile_findings *findings, cudaStream_t stream) {
  return with_real_and_dim(points->tiling, [&](auto real, auto dim) {
    return launch_items(fold<decltype(real), decltype(dim)::value>, points->tiling.count, {stream},
                        *points, *layout, coordinates, findings);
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

cudaError_t tiles_arrange(const tile_points *points, const void *unsorted_places, uint32_t *rank,
                          tile_findings *findings, cudaStream_t stream) {
  return with_real_and_dim(points->tiling, [&](auto real, auto dim) {
    using T = decltype(real);
    constexpr int DIM = decltype(dim)::value;
    return launch_items(arrange<T, DIM>, points->tiling.count, {stream}, *points,
                        static_cast<const Places<T, DIM> *>(unsorted_places), rank, findings);
  });
}
