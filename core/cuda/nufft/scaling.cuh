// The search of core/operators/nufft/scaling.h, for kernels to run before their own work, which
// spares a launch. A team of threads takes one part of a vector. For ordinary data it makes one
// round of loads; else memory bounds it.
#pragma once

#include "core/cuda/runtime/common.cuh"
#include "core/operators/nufft/scaling.h"

// The scales of a few vectors, for a whole warp to read once the earlier kernels are complete.
// Unlike scaling_factor this has no branch, so its loads are in flight together.
template <class T, int VECTORS> struct WarpScales {
  bool scaled = false;
  uint32_t large = 0; // a bit for each vector

  WarpScales() = default;
  __device__ WarpScales(value_scales scales, int64_t first) : scaled(scales.marks) {
    const uint64_t *own = scales.marks + first * scales.words + (threadIdx.x & (scales.words - 1));
    uint64_t words[VECTORS];
#pragma unroll
    for (int i = 0; i < VECTORS; i++) words[i] = scaled ? own[i * scales.words] : 0;
#pragma unroll
    for (int i = 0; i < VECTORS; i++) large |= __any_sync(ALL_LANES, words[i] != 0) << i;
  }

  __device__ T factor(int vector, bool undoing) const {
    return scaled ? T(scaling_power(sizeof(T) == 4, large >> vector & 1, undoing)) : 1;
  }
};

// The team is the block, or one warp.
template <class T, bool WARP>
__device__ void search_part(const scale_search &search, int64_t vector, int32_t part) {
  constexpr int LOADS = 16;
  const uint32_t team = WARP ? 32 : blockDim.x, member = WARP ? threadIdx.x % 32 : threadIdx.x;
  const int64_t start = scaling_start(&search, vector);
  const int64_t count = scaling_start(&search, vector + 1) - start;
  const T *reals = static_cast<const T *>(search.values) + start;
  auto is_large = [](T real) { return !(fabs(real) < T(scaling_threshold(sizeof(T) == 4))); };
  auto any = [](bool own) { return WARP ? __any_sync(ALL_LANES, own) : __syncthreads_or(own); };

  auto probe = [&](uint32_t probes) {
    return any(is_large(reals[scaling_probe(member % probes, count)]));
  };

  // Each probe costs a sector of memory, which counts in a stack of short vectors.
  bool large = count > 0 && (probe(4) || probe(SCALING_PROBES));
#pragma unroll 1
  for (int64_t base = (int64_t)part * team * LOADS; base < count && !large;
       base += (int64_t)search.parts * team * LOADS) {
    const uint32_t last = min(count - base, (int64_t)team * LOADS) - 1;
#pragma unroll
    for (int i = 0; i < LOADS; i++) large |= is_large(reals[base + min(i * team + member, last)]);
    large = any(large);
  }
  if (member == 0) scaling_mark(&search, vector, part, large);
}

// A whole search, in the first `blocks` blocks of a launch with ITEM_THREADS threads to each.
struct ScaleSearch : scale_search {
  uint32_t blocks = 0;

  // Accepts NULL, for no blocks.
  explicit ScaleSearch(const scale_search *given) : scale_search(given ? *given : scale_search{}) {
    blocks = by_warps() ? blocks_for(vectors, ITEM_THREADS / 32) : vectors * parts;
  }

  __host__ __device__ bool by_warps() const {
    return parts == 1 && (length <= 2048 || vectors >= 512);
  }

  template <class T> __device__ void run_as() const {
    if (!by_warps())
      search_part<T, false>(*this, blockIdx.x / parts, blockIdx.x % parts);
    else if (item_index() / 32 < vectors)
      search_part<T, true>(*this, item_index() / 32, 0);
  }

  __device__ void run() const { single ? run_as<float>() : run_as<double>(); }
};
