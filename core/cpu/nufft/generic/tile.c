// A chunk meets the grid through a buffer. This fills or clears it, and adds it to the grid.
#include "core/cpu/nufft/generic/weights.h"

enum { PREFETCH_ROWS = 6 };

typedef enum strip_action { PREFETCH, CLEAR, COPY_IN, ADD_OUT, ADD_OUT_CARRIED } strip_action;

// Where boxes overlap, adding one out leaves zeros for the next.
SPECIALISED void move_lanes(strip_action action, bool overlapping, real *buffer, real *grid,
                            real *carry, int64_t lanes) {
  if (action <= CLEAR) __builtin_prefetch(grid);
  if (action == PREFETCH) return;
  vector cells = action == CLEAR ? (vector){0} : vector_load_lanes(grid, 0, lanes);
  if (action == ADD_OUT) cells += vector_load_lanes(buffer, 0, lanes);
  if (action == ADD_OUT_CARRIED) {
    vector error = vector_load_lanes(carry, 0, lanes);
    ADD_COMPENSATED(vector, cells, error, vector_load_lanes(buffer, 0, lanes));
    vector_store_lanes(carry, error, 0, lanes);
  }
  vector_store_lanes(action < ADD_OUT ? buffer : grid, cells, 0, lanes);
  if (action >= ADD_OUT && overlapping) vector_store_lanes(buffer, (vector){0}, 0, lanes);
}

// A piece of a row that is contiguous in the grid.
SPECIALISED void move_strip(strip_action action, bool overlapping, real *buffer, real *grid,
                            real *carry, int64_t reals) {
  int64_t i = 0;
  for (; i + LANES <= reals; i += LANES)
    move_lanes(action, overlapping, buffer + i, grid + i, carry + i, LANES);
  if (i < reals) move_lanes(action, overlapping, buffer + i, grid + i, carry + i, reals - i);
}

// Steps through a box's rows, wrapping round the grid.
typedef struct row_cursor {
  int64_t j, y, z;
} row_cursor;

SPECIALISED row_cursor next_row(row_cursor at, const tile_box *box, const int64_t cells[3]) {
  if (at.j + 1 < box->extent[1])
    return (row_cursor){at.j + 1, at.y + 1 < cells[1] ? at.y + 1 : 0, at.z};
  return (row_cursor){0, box->origin[1], at.z + 1 < cells[2] ? at.z + 1 : 0};
}

// The box starts at cell `start` of the buffer. `carry` is read only if the action carries.
SPECIALISED void move_box(const chunk_work *work, int index, tile_box box, int64_t start,
                          real *carry, strip_action action, bool overlapping) {
  const points_shape *shape = &work->points->layout.shape;
  const cpu_tiling *tiling = &work->points->tiling;
  const int64_t cells[3] = {shape->cells[0], shape->cells[1], shape->cells[2]};
  const int64_t row_stride = tiling->stride[1], plane_stride = tiling->stride[2];
  const int64_t prefetched =
      overlapping || shape->dim == 1 ? 0 : smaller(box.extent[0], cells[0] - box.origin[0]);
  real *buffer = (real *)work->buffers + 2 * tiling->buffer_cells * index;
  real *grid = (real *)work->grid + 2 * stage_volume(cells) * index;
  if (action != ADD_OUT_CARRIED) carry = buffer;
  row_cursor at = {0, box.origin[1], box.origin[2]}, ahead = at;
  for (int row = 0; prefetched && row < PREFETCH_ROWS; row++) ahead = next_row(ahead, &box, cells);
  for (int64_t k = 0; k < box.extent[2]; k++)
    for (int64_t j = 0; j < box.extent[1]; j++) {
      prefetch_reals(grid + 2 * ((ahead.z * cells[1] + ahead.y) * cells[0] + box.origin[0]),
                     2 * prefetched);
      real *line = grid + 2 * (at.z * cells[1] + at.y) * cells[0];
      int64_t row = start + k * plane_stride + j * row_stride;
      for (int64_t i = 0, x = box.origin[0]; i < box.extent[0]; i += cells[0] - x, x = 0)
        move_strip(action, overlapping, buffer + 2 * (row + i), line + 2 * x, carry + 2 * (row + i),
                   2 * smaller(box.extent[0] - i, cells[0] - x));
      at = next_row(at, &box, cells);
      ahead = next_row(ahead, &box, cells);
    }
}

// The cells that one point's kernel covers, and for all but adding out, those that its loop touches
// with weights of zero. Returns where they start in the buffer.
static int64_t point_box(const chunk_work *work, point_record record, strip_action action,
                         tile_box *box) {
  const points_shape *shape = &work->points->layout.shape;
  const cpu_tiling *tiling = &work->points->tiling;
  const int32_t *stride = tiling->stride;
  uint32_t start =
      shape->dim == 3 ? record_cell_3d(record, stride[1], stride[2]) : record_cell(record);
  for (int axis = 0; axis < 3; axis++) box->extent[axis] = tiling->halo[axis] + 1;
  if (action < ADD_OUT && shape->dim == 3 && (action == CLEAR || PENCILS_INTERPOLATE)) {
    pencil_point at = pencil_decode(record.start);
    start -= at.x + at.y * stride[1];
    box->extent[0] = (int64_t)work->chunk->pencil.vectors * VECTOR_CELLS;
    box->extent[1] += work->chunk->pencil.starts[1] - 1;
  } else if (action < ADD_OUT) {
    start &= -VECTOR_CELLS;
    box->extent[0] = tiling_read_cells(tiling, shape, 0, 1);
  }
  box->origin[0] = work->box.origin[0] + start % stride[1];
  box->origin[1] = work->box.origin[1] + start % stride[2] / stride[1];
  box->origin[2] = work->box.origin[2] + start / stride[2];
  return start;
}

// A sparse chunk moves only its points' own cells. Copying in takes those of zero weight too, since
// stale scratch there could hold a NaN.
SPECIALISED void move_chunk(const chunk_work *work, int index, real *carry, strip_action action) {
  const cpu_points *points = work->points;
  tile_box box = work->box;
  if (!work->chunk->sparse) {
    for (int axis = 0; action == COPY_IN && axis < 2; axis++)
      box.extent[axis] = tiling_read_cells(&points->tiling, &points->layout.shape, axis,
                                           box.extent[axis] - points->tiling.halo[axis]);
    move_box(work, index, box, 0, carry, action, false);
    return;
  }
  for (int64_t i = 0; i < work->chunk->count; i++) {
    const char *record = points->records + (work->chunk->begin + i) * points->record_bytes;
    int64_t start = point_box(work, *(const point_record *)record, action, &box);
    move_box(work, index, box, start, carry, action, true);
  }
}

void VARIANT(spread)(const chunk_work *work) {
  const cpu_points *points = work->points;
  int64_t buffers = (int64_t)work->vectors * (1 + work->chunk->crowded);
  if (!work->chunk->sparse)
    memset(work->buffers, 0, buffers * points->tiling.buffer_cells * sizeof(complex_pair));
  for (int index = 0; work->chunk->sparse && index < work->vectors; index++)
    move_chunk(work, index, NULL, CLEAR);
  VARIANT(visit_blocks)
  (work, true, points->layout.shape.dim == 3 ? VARIANT(spread_pencils) : VARIANT(spread_rows));
}

void VARIANT(commit)(const chunk_work *work, int index, void *carry) {
  if (carry) move_chunk(work, index, carry, ADD_OUT_CARRIED);
  if (!carry) move_chunk(work, index, NULL, ADD_OUT);
}

void VARIANT(interpolate)(const chunk_work *work) {
  for (int index = 0; index < work->vectors; index++) {
    if (work->chunk->sparse) move_chunk(work, index, NULL, PREFETCH);
    move_chunk(work, index, NULL, COPY_IN);
  }
  VARIANT(visit_blocks)
  (work, false,
   work->points->layout.shape.dim == 3 && PENCILS_INTERPOLATE ? VARIANT(interpolate_pencils)
                                                              : VARIANT(interpolate_rows));
}

// Buffer rows end in a halo where no kernel starts, so sums may run on from one row into the next.
int32_t VARIANT(most_additions)(const cpu_points *points, const cpu_chunk *chunk, int32_t *counts) {
  const int64_t cells = points->tiling.buffer_cells;
  int32_t *sums = counts + cells;
  memset(counts, 0, cells * sizeof *counts);
  for (int64_t i = chunk->begin; i < chunk->begin + chunk->count; i++)
    counts[record_cell(*(const point_record *)(points->records + i * points->record_bytes))]++;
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
