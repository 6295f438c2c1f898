// The device's half of tile.h.
#pragma once

#include "core/cuda/grid/tile.h"
#include "core/cuda/runtime/common.cuh"

__device__ inline uint32_t position_of(int64_t index, int bits) {
  return (uint32_t)index & ((1U << bits) - 1);
}

__device__ inline uint32_t stored_position(int64_t index, int bits, bool reversed) {
  return reversed ? __brev((uint32_t)index) >> 1 >> (31 - bits) : position_of(index, bits);
}

// The lowest index of a tile: its number, with zeros put in at the tile's own bits.
__device__ inline int64_t tile_origin(const tile_cover &cover, uint32_t number) {
  if (cover.backwards) number = (uint32_t)cover.tiles - 1 - number;
  int64_t index = number - position_of(number, cover.turned_bits) +
                  stored_position(number, cover.turned_bits, true);
#pragma unroll
  for (int run = 0; run < TILE_MAX_RUNS; run++) {
    int64_t upper = index >> cover.runs[run].first << cover.runs[run].first;
    index += (upper << cover.runs[run].count) - upper;
  }
  return index;
}

// Adds one term for each bit that is set in this thread's number.
__device__ inline uint32_t thread_sum(const uint32_t (&terms)[TILE_MAX_THREAD_BITS]) {
  uint32_t sum = 0;
#pragma unroll
  for (int bit = 0; bit < TILE_MAX_THREAD_BITS; bit++)
    if (threadIdx.x >> bit & 1) sum += terms[bit];
  return sum;
}

__device__ inline char *address_of(const tile_array &array, int bits, int64_t index) {
  uint32_t position = stored_position(index, bits, array.reversed);
  return array.data + (index >> bits) * array.row_bytes + position * array.element_bytes;
}

// One thread's items. The last tile can reach past the last row.
struct TileItems {
  const tile_walk &walk;
  int64_t first; // the index of item 0
  char *start;
  uint32_t remaining; // indices from there to the end of the batch, if few
  bool whole;         // the block lacks no item

  __device__ TileItems(const tile_cover &cover, const tile_walk &walk, int64_t origin)
      : walk(walk), first(origin + thread_sum(walk.thread_indices)),
        start(settled(address_of(walk.array, cover.bits, first))),
        remaining((uint32_t)max((int64_t)0, min(cover.elements - first, (int64_t)UINT32_MAX))),
        whole(origin + cover.span < cover.elements) {}

  __device__ bool has(int item, uint32_t beyond = 0) const {
    return walk.item_indices[item] + beyond < remaining;
  }
  template <class T> __device__ T &at(int item, int64_t beyond_bytes = 0) const {
    return *reinterpret_cast<T *>(start + walk.item_offsets[item] + beyond_bytes);
  }

  // Calls `use` with the number of each item that is there. Whole tiles are spared the tests.
  template <int COUNT, class Use> __device__ void for_each(Use use) const {
    if (whole) {
#pragma unroll
      for (int i = 0; i < COUNT; i++) use(i);
    } else {
#pragma unroll
      for (int i = 0; i < COUNT; i++)
        if (has(i)) use(i);
    }
  }
};

// Each launch may need another amount, so a kernel that needs much is allowed all that there is.
template <class Kernel, class Pass>
cudaError_t launch_tiles(Kernel kernel, const Pass &pass, int64_t blocks, int shared_bytes,
                         int shared_limit, cuda_queue queue) {
  cudaError_t result = allow_shared_bytes(kernel, shared_bytes > 48 << 10 ? shared_limit : 0);
  return result ? result : launch(kernel, blocks, pass.threads, shared_bytes, queue, pass);
}
