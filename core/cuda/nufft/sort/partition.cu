// One level of the partition (see partition.h). A block takes a batch of neighbouring points, sorts
// them by bucket in shared memory, claims room in each bucket with one atomic addition, and writes
// the points out in runs. Memory bounds it, the more so the shorter the runs.
//
// A block has counters for the first few thousand buckets that its points can be in. A point beyond
// those is in a sparse part of the grid, and goes to its bucket alone.
#include "core/cuda/nufft/sort/folded.cuh"
#include "core/cuda/nufft/sort/partition.h"

#include <cub/block/block_scan.cuh>
#include <cub/device/device_scan.cuh>

namespace {

constexpr int THREADS = 512, COUNTERS_EACH = 4, COUNTERS = COUNTERS_EACH * THREADS;
constexpr int SIMPLE_EACH = 8; // items for each thread of the kernels that stage no points
constexpr uint32_t ALONE = UINT32_MAX;

// A block's points, of which each thread has EACH, a turn apart.
template <int EACH> struct Batch {
  const partition_level &level;
  uint32_t start, count, first_bucket;

  __device__ explicit Batch(const partition_level &level)
      : level(level), start(blockIdx.x * EACH * THREADS),
        count(min(level.from.tiling.count - start, EACH * THREADS)),
        first_bucket(level.from.keys[start] >> level.shift >> level.digit_bits
                                                                  << level.digit_bits) {}

  __device__ static uint32_t member(int turn) { return turn * THREADS + threadIdx.x; }
  __device__ uint32_t index(int turn) const { return start + min(member(turn), count - 1); }
  __device__ uint32_t counter(uint32_t key) const { return (key >> level.shift) - first_bucket; }
};

// A bit for each lane whose value is not that of the lane before.
__device__ unsigned find_run_starts(uint32_t value) {
  return __ballot_sync(ALL_LANES, value != __shfl_up_sync(ALL_LANES, value, 1)) | 1;
}

__global__ void __launch_bounds__(THREADS)
    count_buckets(const __grid_constant__ partition_level level) {
  __shared__ uint32_t counts[COUNTERS], in_order;
  Batch<SIMPLE_EACH> batch(level);
  uint32_t keys[SIMPLE_EACH], followers = 0;
#pragma unroll
  for (int turn = 0; turn < SIMPLE_EACH; turn++) keys[turn] = level.from.keys[batch.index(turn)];
  for (int i = threadIdx.x; i < COUNTERS; i += THREADS) counts[i] = 0;
  if (threadIdx.x == 0) in_order = 0;
  __syncthreads();
#pragma unroll
  for (int turn = 0; turn < SIMPLE_EACH; turn++) {
    if (level.first) followers += __popc(~find_run_starts(keys[turn]));
    if (batch.member(turn) >= batch.count) continue;
    uint32_t counter = batch.counter(keys[turn]);
    if (counter < COUNTERS)
      atomicAdd(&counts[counter], 1);
    else
      atomicAdd(&level.table[batch.first_bucket + counter], 1);
  }
  if (followers && threadIdx.x % 32 == 0) atomicAdd(&in_order, followers);
  __syncthreads();
  for (int i = threadIdx.x; i < COUNTERS; i += THREADS)
    if (counts[i]) atomicAdd(&level.table[batch.first_bucket + i], counts[i]);
  if (threadIdx.x == 0 && in_order) atomicAdd(&level.stats->in_order, in_order);
}

__device__ uint32_t simple_index(int turn) {
  return (blockIdx.x * SIMPLE_EACH + turn) * ITEM_THREADS + threadIdx.x;
}

// At the last level a bucket is a key.
__global__ void measure_keys(const uint32_t *counts, uint32_t keys, point_stats *stats) {
  uint32_t most = 0, lone = 0;
#pragma unroll
  for (int turn = 0; turn < SIMPLE_EACH; turn++) {
    uint32_t count = simple_index(turn) < keys ? counts[simple_index(turn)] : 0;
    most = max(most, count);
    lone += count == 1;
  }
  for (int apart = 16; apart; apart /= 2) {
    most = max(most, __shfl_xor_sync(ALL_LANES, most, apart));
    lone += __shfl_xor_sync(ALL_LANES, lone, apart);
  }
  if (threadIdx.x % 32) return;
  raise_to(&stats->most_per_key, most);
  if (lone) atomicAdd(&stats->lone_points, lone);
}

// The last level wrote the points in runs, so these reads share their sectors.
__global__ void follow_moves(uint32_t *rank, const uint32_t *positions, uint32_t count) {
  uint32_t found[SIMPLE_EACH];
#pragma unroll
  for (int turn = 0; turn < SIMPLE_EACH; turn++)
    found[turn] = simple_index(turn) < count ? rank[simple_index(turn)] : 0;
#pragma unroll
  for (int turn = 0; turn < SIMPLE_EACH; turn++) found[turn] = __ldg(positions + found[turn]);
#pragma unroll
  for (int turn = 0; turn < SIMPLE_EACH; turn++)
    if (simple_index(turn) < count) rank[simple_index(turn)] = found[turn];
}

// Adds each run of lanes that has one counter at once. Returns the count before this lane's point.
__device__ uint32_t count_in_runs(uint32_t *counts, uint32_t counter) {
  unsigned lane = threadIdx.x % 32, starts = find_run_starts(counter);
  unsigned first = lane - __clz(starts << (31 - lane));
  uint32_t length = __ffs((starts >> 1 | 1U << 31) >> lane);
  uint32_t before = first == lane && counter != ALONE ? atomicAdd(&counts[counter], length) : 0;
  return __shfl_sync(ALL_LANES, before, first) + lane - first;
}

template <class Offsets> struct Staged {
  // As many points as take 128 bytes, up to 8.
  static constexpr int EACH = sizeof(Offsets) <= 8 ? 8 : 128 / (8 + sizeof(Offsets));
  static constexpr int POINTS = EACH * THREADS;

  Offsets cell_offsets[POINTS];
  uint32_t keys[POINTS], order[POINTS];
  alignas(16) uint32_t starts[COUNTERS]; // of each bucket's run in the block; at first its length
  uint32_t moves[COUNTERS];              // from a position in the block to that in the result
  uint16_t members[POINTS];              // in the order of their buckets
};

template <class Offsets>
__global__ void __launch_bounds__(THREADS, 2)
    move_to_buckets(const __grid_constant__ partition_level level) {
  using Scan = cub::BlockScan<uint32_t, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  constexpr int EACH = Staged<Offsets>::EACH;
  __shared__ typename Scan::TempStorage scan;
  extern __shared__ uint4 shared[];
  static_assert(sizeof scan + sizeof(Staged<Offsets>) <= PARTITION_SHARED_BYTES);
  auto &staged = *reinterpret_cast<Staged<Offsets> *>(shared);
  auto &own_starts = reinterpret_cast<uint32_t(*)[COUNTERS_EACH]>(staged.starts)[threadIdx.x];
  uint32_t *positions = level.first ? level.rank : level.positions;
  Batch<EACH> batch(level);
  auto write = [&](uint32_t member, uint32_t key, uint32_t position) {
    level.to.keys[position] = key;
    level.to.order[position] = staged.order[member];
    static_cast<Offsets *>(level.to.cell_offsets)[position] = staged.cell_offsets[member];
  };

  uint32_t keys[EACH], order[EACH];
  Offsets cell_offsets[EACH];
#pragma unroll
  for (int turn = 0; turn < EACH; turn++) {
    uint32_t index = batch.index(turn);
    keys[turn] = level.from.keys[index];
    order[turn] = level.first ? index : level.from.order[index];
    cell_offsets[turn] = static_cast<const Offsets *>(level.from.cell_offsets)[index];
  }
#pragma unroll
  for (int turn = 0; turn < EACH; turn++) {
    staged.keys[batch.member(turn)] = keys[turn];
    staged.order[batch.member(turn)] = order[turn];
    staged.cell_offsets[batch.member(turn)] = cell_offsets[turn];
  }
  for (uint32_t &count : own_starts) count = 0;
  __syncthreads();

  uint32_t slots[EACH]; // each point's counter, and how many came before it there
#pragma unroll
  for (int turn = 0; turn < EACH; turn++) {
    uint32_t counter = batch.counter(keys[turn]);
    bool exists = batch.member(turn) < batch.count;
    if (exists && counter >= COUNTERS) {
      uint32_t position = atomicAdd(&level.table[batch.first_bucket + counter], 1);
      write(batch.member(turn), keys[turn], position);
      if (positions) positions[batch.index(turn)] = position;
    }
    if (!exists || counter >= COUNTERS) counter = ALONE;
    uint32_t before = count_in_runs(staged.starts, counter);
    slots[turn] = counter == ALONE ? ALONE : counter << 16 | before;
  }
  __syncthreads();

  uint32_t claimed[COUNTERS_EACH], lengths[COUNTERS_EACH], total;
#pragma unroll
  for (int turn = 0; turn < COUNTERS_EACH; turn++) {
    uint32_t counter = batch.member(turn), length = staged.starts[counter];
    claimed[turn] = length ? atomicAdd(&level.table[batch.first_bucket + counter], length) : 0;
    lengths[turn] = own_starts[turn];
  }
  Scan(scan).ExclusiveSum(lengths, lengths, total); // its barrier follows those reads
#pragma unroll
  for (int turn = 0; turn < COUNTERS_EACH; turn++) own_starts[turn] = lengths[turn];
  __syncthreads();

  auto sorted_position = [&](uint32_t slot) { return staged.starts[slot >> 16] + (slot & 0xffff); };
#pragma unroll
  for (int turn = 0; turn < EACH; turn++)
    if (slots[turn] != ALONE) staged.members[sorted_position(slots[turn])] = batch.member(turn);
#pragma unroll
  for (int turn = 0; turn < COUNTERS_EACH; turn++)
    staged.moves[batch.member(turn)] = claimed[turn] - staged.starts[batch.member(turn)];
  __syncthreads();

#pragma unroll
  for (int turn = 0; turn < EACH; turn++) {
    if (positions && slots[turn] != ALONE)
      positions[batch.index(turn)] = sorted_position(slots[turn]) + staged.moves[slots[turn] >> 16];
    uint32_t position = batch.member(turn);
    if (position >= total) continue;
    uint32_t member = staged.members[position], key = staged.keys[member];
    write(member, key, position + staged.moves[batch.counter(key)]);
  }
}

// Leaves each bucket's start in the table.
cudaError_t find_buckets(const partition_level &level, cudaStream_t stream) {
  size_t scratch_bytes = level.scratch_bytes;
  cudaError_t result = cudaMemsetAsync(level.table, 0, level.buckets * sizeof *level.table, stream);
  if (!result)
    result = launch(count_buckets, blocks_for(level.from.tiling.count, SIMPLE_EACH * THREADS),
                    THREADS, 0, {stream}, level);
  if (!result && level.shift == 0)
    result = launch_items(measure_keys, blocks_for(level.buckets, SIMPLE_EACH), {stream},
                          level.table, level.buckets, level.stats);
  return result ? result
                : cub::DeviceScan::ExclusiveSum(level.scratch, scratch_bytes, level.table,
                                                level.table, (int)level.buckets, stream);
}

template <class Offsets>
cudaError_t move_points(const partition_level &level, cudaStream_t stream) {
  using Shared = Staged<Offsets>;
  cudaError_t result = allow_shared_bytes(move_to_buckets<Offsets>, sizeof(Shared));
  return result
             ? result
             : launch(move_to_buckets<Offsets>, blocks_for(level.from.tiling.count, Shared::POINTS),
                      THREADS, sizeof(Shared), {stream}, level);
}

} // namespace

cudaError_t partition_scratch_bytes(uint32_t buckets, size_t *bytes) {
  uint32_t *table = nullptr;
  return cub::DeviceScan::ExclusiveSum(nullptr, *bytes, table, table, (int)buckets);
}

cudaError_t partition_launch(const partition_level *level, cudaStream_t stream) {
  uint32_t count = level->from.tiling.count;
  cudaError_t result = find_buckets(*level, stream);
  if (!result)
    result = with_real_and_dim(level->from.tiling, [&](auto real, auto dim) {
      return move_points<CellOffsets<decltype(real), decltype(dim)::value>>(*level, stream);
    });
  if (result || level->first || !level->rank) return result;
  return launch_items(follow_moves, blocks_for(count, SIMPLE_EACH), {stream}, level->rank,
                      level->positions, count);
}
