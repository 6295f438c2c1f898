#include "core/cuda/nufft/sort/sorting.h"

#include "core/cuda/nufft/sort/partition.h"
#include "core/cuda/nufft/sort/point_stats.h"

typedef struct sorting {
  const backend_call *call;
  const tiling_choice *choice;
  const points_layout *layout;
  tile_coordinates coordinates;
  tile_points *points;
  point_stats_slot slot;
  uint32_t **rank;
} sorting;

// Sorts two arrays of the points' length by the first, and may replace them.
static int sort_pairs(const backend_call *call, const tiling *tiles, int bits, uint32_t **by,
                      uint32_t **with) {
  uint32_t *keys[2] = {*by}, *order[2] = {*with}, count = tiles->count;
  int64_t index_bytes = tiles_index_bytes(tiles);
  void *scratch = NULL;
  size_t bytes = 0;
  int status = cuda_check(call, tiles_sort(keys, order, count, bits, NULL, &bytes, call->stream),
                          "sizing the sort");
  if (!status) status = call->allocate(call, index_bytes, (void **)&keys[1]);
  if (!status) status = call->allocate(call, index_bytes, (void **)&order[1]);
  if (!status) status = call->allocate(call, (int64_t)bytes, &scratch);
  if (!status)
    status = cuda_check(call, tiles_sort(keys, order, count, bits, scratch, &bytes, call->stream),
                        "sorting the points");
  *by = keys[0];
  *with = order[0];
  call->release(call, scratch, (int64_t)bytes);
  call->release(call, keys[1], index_bytes);
  call->release(call, order[1], index_bytes);
  return status;
}

// Runs once the sort's buffers are free, so that the two copies of the cell offsets are the peak.
static int arrange(const sorting *job) {
  const backend_call *call = job->call;
  tile_points *points = job->points;
  int64_t bytes = tiles_real_bytes(&points->tiling, points->tiling.dim);
  void *unsorted = points->cell_offsets;
  int status = call->allocate(call, bytes, &points->cell_offsets);
  if (!status)
    status = cuda_check(call, tiles_arrange(points, unsorted, job->slot.device, call->stream),
                        "arranging the points");
  call->release(call, unsorted, bytes);
  return status;
}

static int sort_by_radix(const sorting *job) {
  const backend_call *call = job->call;
  int status = cuda_check(
      call, tiles_fold(job->points, job->layout, job->coordinates, job->slot.device, call->stream),
      "folding the points");
  if (!status)
    status = sort_pairs(call, &job->points->tiling, job->choice->key_bits, &job->points->keys,
                        &job->points->order);
  return status ? status : arrange(job);
}

// The levels move the points back and forth, so that the last leaves them in their own arrays.
static int run_levels(const sorting *job, const tile_points *spare, partition_level level) {
  const tiling_choice *choice = job->choice;
  const tile_points *arrays[2] = {job->points, spare};
  tile_points folded = *arrays[choice->partition_levels % 2];
  folded.order = NULL; // the first level knows it
  cudaError_t result =
      tiles_fold(&folded, job->layout, job->coordinates, level.stats, job->call->stream);
  level.shift = choice->bin_bits;
  for (int left = choice->partition_levels; left && !result; left--) {
    level.first = left == choice->partition_levels;
    level.digit_bits = (level.shift + left - 1) / left;
    level.shift -= level.digit_bits;
    level.buckets = tiling_keys(choice) >> level.shift;
    level.from = *arrays[left % 2];
    level.to = *arrays[(left - 1) % 2];
    result = partition_launch(&level, job->call->stream);
  }
  return cuda_check(job->call, result, "sorting the points");
}

static int sort_by_partition(const sorting *job) {
  const backend_call *call = job->call;
  tile_points spare = *job->points;
  partition_level level = {.stats = job->slot.device};
  uint32_t keys = tiling_keys(job->choice);
  int64_t index_bytes = tiles_index_bytes(&spare.tiling);
  int status =
      cuda_check(call, partition_scratch_bytes(keys, &level.scratch_bytes), "sizing the sort");
  if (!status && job->choice->gathered)
    status = call->allocate(call, index_bytes, (void **)job->rank);
  level.rank = *job->rank;
  // One allocation, since each takes about as long as a launch.
  const struct {
    void **memory;
    int64_t bytes;
  } parts[] = {{(void **)&spare.keys, index_bytes},
               {(void **)&spare.order, index_bytes},
               {&spare.cell_offsets, tiles_real_bytes(&spare.tiling, spare.tiling.dim)},
               {(void **)&level.positions,
                level.rank && job->choice->partition_levels > 1 ? index_bytes : 0},
               {(void **)&level.table, keys * (int64_t)sizeof *level.table},
               {&level.scratch, (int64_t)level.scratch_bytes}};
  enum { PARTS = sizeof parts / sizeof *parts };
  int64_t starts[PARTS + 1] = {0};
  for (int i = 0; i < PARTS; i++) starts[i + 1] = starts[i] + backend_align(parts[i].bytes);
  char *memory = NULL;
  if (!status) status = call->allocate(call, starts[PARTS], (void **)&memory);
  if (status) return status;
  for (int i = 0; i < PARTS; i++) *parts[i].memory = parts[i].bytes ? memory + starts[i] : NULL;
  status = run_levels(job, &spare, level);
  call->release(call, memory, starts[PARTS]);
  return status;
}

static int sort_by_counting(const sorting *job) {
  const backend_call *call = job->call;
  const cuda_device *device = call->device;
  int bits = job->choice->key_bits;
  int64_t bytes = (int64_t)sizeof(uint32_t) * (COUNTING_SORT_MAX_BLOCKS + ((int64_t)1 << bits));
  void *scratch = NULL;
  int status = call->allocate(call, bytes, &scratch);
  if (!status)
    status =
        cuda_check(call,
                   tiles_counting_sort(job->points, job->layout, job->coordinates, bits, scratch,
                                       job->slot, device->multiprocessors, call->stream),
                   "sorting the points");
  call->release(call, scratch, bytes);
  return status;
}

int sorting_run(const backend_call *call, const tiling_choice *choice, const points_layout *layout,
                tile_coordinates coordinates, tile_points *points, uint32_t **rank,
                point_stats *found) {
  sorting job = {call, choice, layout, coordinates, points, point_stats_borrow(call), rank};
  int status = choice->counting_sort      ? sort_by_counting(&job)
               : choice->partition_levels ? sort_by_partition(&job)
                                          : sort_by_radix(&job);
  cudaError_t collected =
      point_stats_collect(call, job.slot, choice->counting_sort && !status, found);
  return status ? status : cuda_check(call, collected, "checking the points");
}

int sorting_rank(const backend_call *call, const tile_points *points, uint32_t **rank) {
  // Scattering words beyond L2 costs as much as reading the order some twenty times over.
  int64_t bytes = tiles_index_bytes(&points->tiling);
  int64_t rounds = 1 + 2 * bytes / ((const cuda_device *)call->device)->cache_bytes;
  int status = call->allocate(call, bytes, (void **)rank);
  if (status) return status;
  cudaError_t result = tiles_invert(points, rounds <= 20 ? (int)rounds : 1, *rank, call->stream);
  return cuda_check(call, result ? result : cudaStreamSynchronize(call->stream),
                    "ranking the points");
}

int sorting_second_order(const backend_call *call, const tile_points *points, int sort_window_shift,
                         uint32_t **second_order) {
  const tiling *tiles = &points->tiling;
  int64_t bytes = tiles_index_bytes(tiles);
  uint32_t *keys = NULL, last_sort_window = (tiles->count - 1) >> sort_window_shift;
  int bits = tiles->x_bits + tiles->y_bits + (last_sort_window ? ilogb(last_sort_window) + 1 : 0);
  int status = call->allocate(call, bytes, (void **)&keys);
  if (!status) status = call->allocate(call, bytes, (void **)second_order);
  if (!status)
    status = cuda_check(
        call,
        tiles_change_sort_window(points, sort_window_shift, keys, *second_order, call->stream),
        "reordering the points");
  if (!status) status = sort_pairs(call, tiles, bits, &keys, second_order);
  call->release(call, keys, bytes);
  return status ? status
                : cuda_check(call, cudaStreamSynchronize(call->stream), "reordering the points");
}
