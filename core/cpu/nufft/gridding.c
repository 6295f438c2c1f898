// Runs a point set's chunks on threads. A task is one chunk and one group of vectors. To spread, it
// fills private buffers, waits until the earlier phases are in the grid, and adds its own.
#include "core/cpu/nufft/cost_table.h"
#include "core/cpu/nufft/points.h"
#include "core/cpu/nufft/scaling.h"
#include "core/cpu/runtime/threads.h"

#include <string.h>

enum {
  SHARED_BLOCKS = 16, // enough points to pay for bringing each vector's buffer back in
  CLEAR_BYTES = 256 << 10,
};

// The scratch holds a count of finished chunks for each group, the carries of each vector, and then
// each worker's weights and buffers.
typedef struct gridding {
  const cpu_points *points;
  const stage_arguments *arguments;
  int64_t group, groups, blocks;
  int workers;
  int64_t buffer_bytes, grid_bytes, weights_bytes, worker_bytes, carries_at, workers_at;
} gridding;

static gridding gridding_make(const cpu_points *points, int64_t vectors) {
  const points_shape shape = points->layout.shape;
  int64_t complex_bytes = stage_complex_bytes(shape.single);
  gridding job = {.points = points};
  job.buffer_bytes = points->tiling.buffer_cells * complex_bytes;
  job.grid_bytes = stage_volume(shape.cells) * complex_bytes;
  job.group = smaller(vectors, points->tiling.group);
  job.groups = divide_up(vectors, job.group);
  job.blocks = job.group == 1 ? 1 : smaller(SHARED_BLOCKS, divide_up(shape.count, BLOCK_POINTS));
  job.workers = threads_workers(points->threads, job.groups * points->chunk_count,
                                points->vector_seconds * (double)vectors);
  job.weights_bytes = job.blocks * BLOCK_REALS * complex_bytes / 2;
  job.worker_bytes =
      backend_align(job.weights_bytes + job.group * (1 + points->crowded) * job.buffer_bytes);
  job.carries_at = backend_align(job.groups * (int64_t)sizeof(_Atomic int64_t));
  job.workers_at = backend_align(job.carries_at + vectors * points->carries * job.buffer_bytes);
  return job;
}

int64_t cpu_points_scratch(const void *handle, int64_t vectors) {
  gridding job = gridding_make(handle, vectors);
  return job.workers_at + job.workers * job.worker_bytes;
}

static chunk_work work_of(const gridding *job, int64_t task, int worker) {
  const cpu_points *points = job->points;
  const points_shape *shape = &points->layout.shape;
  const stage_arguments *arguments = job->arguments;
  const cpu_chunk *chunk = &points->chunks[task % points->chunk_count];
  int64_t first = task / points->chunk_count * job->group;
  char *scratch = (char *)arguments->scratch + job->workers_at + worker * job->worker_bytes;
  return (chunk_work){
      .points = points,
      .chunk = chunk,
      .box = tiling_box(&points->tiling, shape->cells, chunk->tile),
      .vectors = (int)smaller(job->group, arguments->vectors - first),
      .blocks = (int)job->blocks,
      .conjugate = arguments->sign < 0,
      .grid = (char *)arguments->grid + first * job->grid_bytes,
      .values = (char *)arguments->values + first * shape->count * stage_value_bytes(shape),
      .scales = scaling_from(arguments->scales, first),
      .weights = scratch,
      .buffers = scratch + job->weights_bytes,
  };
}

static void clear_task(const void *context, int64_t task, int worker) {
  (void)worker;
  const gridding *job = context;
  int64_t begin = task * CLEAR_BYTES, total = job->arguments->vectors * job->grid_bytes;
  memset((char *)job->arguments->grid + begin, 0, smaller(CLEAR_BYTES, total - begin));
}

static void spread_task(const void *context, int64_t task, int worker) {
  const gridding *job = context;
  const cpu_points *points = job->points;
  chunk_work work = work_of(job, task, worker);
  points->routines->spread(&work);

  int64_t group = task / points->chunk_count;
  _Atomic int64_t *finished = (_Atomic int64_t *)job->arguments->scratch + group;
  threads_await(finished, work.chunk->after);
  char *carries = (char *)job->arguments->scratch + job->carries_at;
  for (int vector = 0; vector < work.vectors; vector++) {
    int64_t carry = (group * job->group + vector) * points->carries + work.chunk->carry;
    points->routines->commit(&work, vector,
                             work.chunk->carry < 0 ? NULL : carries + carry * job->buffer_bytes);
  }
  ++*finished;
}

int cpu_spread(const backend_call *call, const void *handle, const stage_arguments *arguments) {
  cpu_search_scales(call, arguments->search);
  gridding job = gridding_make(handle, arguments->vectors);
  job.arguments = arguments;
  memset(arguments->scratch, 0, job.workers_at);
  int64_t bytes = arguments->vectors * job.grid_bytes, pieces = divide_up(bytes, CLEAR_BYTES);
  threads_run(threads_workers(job.points->threads, pieces,
                              cpu_costs.task_seconds.cleared_byte * (double)bytes),
              pieces, clear_task, &job);
  threads_run_series(job.workers, job.groups * job.points->chunk_count, job.points->chunk_count,
                     spread_task, &job);
  return NUFFT_OK;
}

static void interpolate_task(const void *context, int64_t task, int worker) {
  chunk_work work = work_of(context, task, worker);
  work.points->routines->interpolate(&work);
}

int cpu_interpolate(const backend_call *call, const void *handle,
                    const stage_arguments *arguments) {
  (void)call;
  gridding job = gridding_make(handle, arguments->vectors);
  job.arguments = arguments;
  threads_run(job.workers, job.groups * job.points->chunk_count, interpolate_task, &job);
  return NUFFT_OK;
}
