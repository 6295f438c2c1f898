#include "core/cpu/nufft/chunks.h"

#include "core/cpu/nufft/cost_table.h"
#include "core/cpu/runtime/threads.h"

#include <stdlib.h>
#include <string.h>

static int compare_chunks(const void *first, const void *second) {
  const cpu_chunk *a = first, *b = second;
  if (a->phase != b->phase) return a->phase < b->phase ? -1 : 1;
  return (a->tile > b->tile) - (a->tile < b->tile);
}

// A phase holds the n-th chunk of every tile of one colour.
void chunks_append(cpu_points *points, int64_t begin, const int32_t *ends) {
  int64_t first = points->chunk_count,
          longest = tiling_chunk_points(&points->tiling, &points->layout.shape);
  for (int64_t tile = 0; tile < points->tiling.count; begin = ends[tile++]) {
    if (begin == ends[tile]) continue;
    int64_t phase = tiling_colour(&points->tiling, points->layout.shape.cells, tile);
    for (; begin < ends[tile]; begin += longest, phase += TILING_COLOURS)
      points->chunks[points->chunk_count++] =
          (cpu_chunk){.phase = phase,
                      .tile = tile,
                      .begin = (int32_t)begin,
                      .count = (int32_t)smaller(longest, ends[tile] - begin)};
  }
  cpu_chunk *chunks = points->chunks;
  qsort(chunks + first, points->chunk_count - first, sizeof *chunks, compare_chunks);
  for (int64_t i = first; i < points->chunk_count; i++) {
    bool opens = i == first || chunks[i].phase != chunks[i - 1].phase;
    chunks[i].after = opens ? (int32_t)i : chunks[i - 1].after;
  }
}

typedef struct inspection {
  const cpu_points *points;
  char *scratch;
  int64_t worker_bytes;
} inspection;

// A pencil's points are summed in registers, a block at a time. A cell takes one addition for each
// such sum.
static void inspect_chunk(const void *context, int64_t task, int worker) {
  const inspection *job = context;
  const cpu_points *points = job->points;
  const points_shape *shape = &points->layout.shape;
  cpu_chunk *chunk = &points->chunks[task];
  int32_t *scratch = (int32_t *)(job->scratch + worker * job->worker_bytes);
  int64_t additions = chunk->count;
  if (shape->dim == 3) {
    tile_box box = tiling_box(&points->tiling, shape->cells, chunk->tile);
    double density = chunk->count;
    for (int axis = 0; axis < 3; axis++)
      density /= (double)(box.extent[axis] - points->tiling.halo[axis]);
    chunk->pencil = pencils_choose(shape, &points->tiling, density, &(double){0});
    pencils_sort(&points->tiling, chunk->pencil,
                 points->records + chunk->begin * points->record_bytes, chunk->count,
                 points->record_bytes, scratch);
    additions = smaller(additions, BLOCK_POINTS + chunk->count / BLOCK_POINTS +
                                       pencils_overlapping(chunk->pencil, shape->width));
  } else if ((double)additions > shape->max_additions) {
    additions = points->routines->most_additions(points, chunk, scratch);
  }
  chunk->crowded = (double)additions > shape->max_additions;
  chunk->sparse = !chunk->crowded && chunk->count < tiling_sparse_points(&points->tiling);
}

// A cell of the grid takes one addition from each chunk of up to 2^dim tiles.
static void assign_carries(cpu_points *points, int32_t *per_tile) {
  double limit = fmax(4, ldexp(points->layout.shape.max_additions, -points->layout.shape.dim));
  memset(per_tile, 0, points->tiling.count * sizeof *per_tile);
  for (int64_t i = 0; i < points->chunk_count; i++) per_tile[points->chunks[i].tile]++;
  for (int64_t tile = 0; tile < points->tiling.count; tile++)
    per_tile[tile] = per_tile[tile] > limit ? (int32_t)points->carries++ : -1;
  for (int64_t i = 0; i < points->chunk_count; i++) {
    points->chunks[i].carry = per_tile[points->chunks[i].tile];
    points->crowded |= points->chunks[i].crowded;
  }
}

int chunks_finish(const backend_call *call, cpu_points *points) {
  int64_t count = points->layout.shape.count, counter = sizeof(int32_t);
  int workers = threads_workers(points->threads, points->chunk_count,
                                cpu_costs.task_seconds.chunked_point * (double)count);
  inspection job = {.points = points};
  job.worker_bytes = backend_align(
      points->layout.shape.dim == 3
          ? pencils_sort_bytes(
                &points->tiling,
                smaller(count, tiling_chunk_points(&points->tiling, &points->layout.shape)),
                points->record_bytes)
          : 2 * points->tiling.buffer_cells * counter);
  int64_t bytes = larger(workers * job.worker_bytes, points->tiling.count * counter);
  void *scratch = NULL;
  int status = call->allocate(call, bytes, &scratch);
  if (status != NUFFT_OK) return status;
  job.scratch = scratch;
  threads_run(workers, points->chunk_count, inspect_chunk, &job);
  assign_carries(points, scratch);
  call->release(call, scratch, bytes);
  return NUFFT_OK;
}
