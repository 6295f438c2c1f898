#include "core/cpu/nufft/chunks.h"

#include "core/cpu/nufft/cost_table.h"
#include "core/cpu/runtime/threads.h"

#include <stdlib.h>
#include <string.h>

// Long enough that clearing a buffer and adding it to the grid is a small part of the work.
int64_t chunks_longest(const cpu_points *points) {
  return larger(16384, points->layout.shape.dim == 1 ? 4 * points->tiling.buffer_cells : 0);
}

static int compare_chunks(const void *first, const void *second) {
  const cpu_chunk *a = first, *b = second;
  if (a->phase != b->phase) return a->phase < b->phase ? -1 : 1;
  return (a->tile > b->tile) - (a->tile < b->tile);
}

// A phase holds the n-th chunk of every tile of one colour.
void chunks_append(cpu_points *points, int64_t begin, const int32_t *ends) {
  int64_t first = points->chunk_count, longest = chunks_longest(points);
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

static const point_record *record_at(const cpu_points *points, int64_t index) {
  return (const point_record *)(points->records + index * points->record_bytes);
}

// The most kernels that cover one cell. Buffer rows end in a halo where no kernel starts, so sums
// may run on from one row into the next.
static int32_t most_additions(const cpu_points *points, const cpu_chunk *chunk, int32_t *counts) {
  int64_t cells = points->tiling.buffer_cells;
  int32_t *sums = counts + cells;
  memset(counts, 0, cells * sizeof *counts);
  for (int32_t i = 0; i < chunk->count; i++)
    counts[record_cell(*record_at(points, chunk->begin + i))]++;
  for (int axis = 0; axis < points->layout.shape.dim; axis++) {
    memcpy(sums, counts, cells * sizeof *sums);
    for (int64_t step = 1; step <= points->tiling.halo[axis]; step++) {
      int64_t lag = step * points->tiling.stride[axis];
      for (int64_t cell = lag; cell < cells; cell++) counts[cell] += sums[cell - lag];
    }
  }
  int32_t most = 0;
  for (int64_t cell = 0; cell < cells; cell++) most = counts[cell] > most ? counts[cell] : most;
  return most;
}

// A 3D buffer outgrows the first-level cache, so its points are taken row by row.
static void sort_by_row(const cpu_points *points, const cpu_chunk *chunk, int32_t *cursors) {
  enum { BIN_SHIFT = 5 };
  int64_t bins = (points->tiling.buffer_cells >> BIN_SHIFT) + 1, bytes = points->record_bytes;
  char *records = points->records + chunk->begin * bytes;
  char *copy = (char *)(cursors + 2 * points->tiling.buffer_cells);
  memcpy(copy, records, chunk->count * bytes);
  memset(cursors, 0, (bins + 1) * sizeof *cursors);
  for (int32_t i = 0; i < chunk->count; i++)
    cursors[(record_cell(*record_at(points, chunk->begin + i)) >> BIN_SHIFT) + 1]++;
  for (int64_t bin = 1; bin < bins; bin++) cursors[bin] += cursors[bin - 1];
  for (int32_t i = 0; i < chunk->count; i++) {
    const point_record *record = (const point_record *)(copy + i * bytes);
    memcpy(records + cursors[record_cell(*record) >> BIN_SHIFT]++ * bytes, record, bytes);
  }
}

static void inspect_chunk(const void *context, int64_t task, int worker) {
  const inspection *job = context;
  const cpu_points *points = job->points;
  cpu_chunk *chunk = &points->chunks[task];
  int32_t *scratch = (int32_t *)(job->scratch + worker * job->worker_bytes);
  if (points->layout.shape.dim == 3) sort_by_row(points, chunk, scratch);
  double limit = points->layout.shape.max_additions;
  chunk->crowded = chunk->count > limit && most_additions(points, chunk, scratch) > limit;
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
  job.worker_bytes = backend_align(2 * points->tiling.buffer_cells * counter +
                                   smaller(count, chunks_longest(points)) * points->record_bytes);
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
