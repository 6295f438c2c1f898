// Interpolates a chunk from a copy of its tile, one point at a time. The point's rows are summed in
// registers and the first axis is reduced last, so loads bound the speed.
#include "core/cpu/nufft/generic/weights.h"

SPECIALISED complex_pair add_quad(quad cells) {
  complex_pair low = {cells[0], cells[1]};
  return VARIANT_SINGLE ? low + (complex_pair){cells[QUAD_LANES - 2], cells[QUAD_LANES - 1]} : low;
}

SPECIALISED complex_pair add_cells(vector cells) {
  quad folded;
  for (int lane = 0; lane < QUAD_LANES; lane++)
    folded[lane] =
        VECTOR_BYTES == 16 ? cells[lane] : cells[lane] + cells[(lane + QUAD_LANES) % LANES];
  return add_quad(folded);
}

// One point, and the constants that shape its loops.
typedef struct reading {
  real *weights;
  int point, width, dim;
  bool packed;
  point_record record;
} reading;

// The sum of a plane's rows, each times its weight.
SPECIALISED void sum_rows(reading own, const vector *cells, int64_t stride, vector *sum) {
  const int vectors = row_vectors(own.width),
            rows = tiling_reach(own.width, own.dim, own.packed, 1);
  const bool packed = own.packed && own.dim == 2;
  UNROLL(17)
  for (int k = 0; k < vectors; k++)
    sum[k] = cells[k] * cell_weight(own.weights, own.width, 1, packed, own.point, own.record, 0);
  UNROLL(7)
  for (int64_t j = 1; j < rows; j++) {
    cells += stride;
    UNROLL(17)
    for (int k = 0; k < vectors; k++)
      sum[k] += cells[k] * cell_weight(own.weights, own.width, 1, packed, own.point, own.record, j);
  }
}

// On a packed grid, a point's value is the sum of its result's two parts.
SPECIALISED void interpolate_points(const chunk_work *work, const point_block *block,
                                    const real *buffer, real *results, int dim, bool packed,
                                    int width) {
  const int vectors = row_vectors(width), count = block->count;
  const int64_t row_stride = work->points->tiling.stride[1] / VECTOR_CELLS;
  const int64_t plane_stride = work->points->tiling.stride[2] / VECTOR_CELLS;
  const int64_t record_bytes = work->points->record_bytes;
  const int planes = dim == 3 ? tiling_reach(width, dim, packed, 2) : 0;
  const char *next = block->records;
  real *weights = block->weights;
  for (int point = 0; point < count; point++, next += record_bytes) {
    reading own = {weights, point, width, dim, packed, *(const point_record *)next};
    uint32_t cell = record_cell(own.record);
    const vector *cells = (const vector *)buffer + cell / VECTOR_CELLS;
    vector row[MOST_VECTORS];
    UNROLL(17)
    for (int k = 0; k < vectors; k++) row[k] = dim == 1 ? cells[k] : (vector){0};
    if (dim == 2) sum_rows(own, cells, row_stride, row);
    UNROLL(1)
    for (int l = 0; l < planes; l++, cells += plane_stride) {
      vector plane[MOST_VECTORS];
      sum_rows(own, cells, row_stride, plane);
      UNROLL(17)
      for (int k = 0; k < vectors; k++)
        row[k] += plane[k] * cell_weight(weights, width, 2, packed, point, own.record, l);
    }
    vector total = row[0] * row_weights(weights, width, point, cell, 0);
    UNROLL(17)
    for (int k = 1; k < vectors; k++) total += row[k] * row_weights(weights, width, point, cell, k);
    pair_store(results + 2 * (int64_t)point, add_cells(total));
  }
}

SPECIALISED void interpolate_real_1d(const chunk_work *work, const point_block *block,
                                     const real *buffer, real *results, int width) {
  for (int point = 0; point < block->count; point++) {
    const real *weights = NULL;
    const quad *cells =
        (const quad *)buffer +
        real_1d_start(block, width, point, block_record(work->points, block, point), &weights);
    quad total = {0};
    UNROLL(9)
    for (int64_t k = 0; k < real_1d_quads(width); k++)
      total += cells[k] * quad_load(weights + k * QUAD_LANES);
    pair_store(results + 2 * (int64_t)point, add_quad(total));
  }
}

SPECIALISED void interpolate_width(const chunk_work *work, const point_block *block,
                                   const real *buffer, real *results, bool packed, int width) {
  int dim = work->points->layout.shape.dim;
  if (dim == 1 && packed)
    interpolate_real_1d(work, block, buffer, results, width);
  else if (dim == 1)
    interpolate_points(work, block, buffer, results, 1, false, width);
  else if (dim == 2)
    interpolate_points(work, block, buffer, results, 2, packed, width);
  else
    interpolate_points(work, block, buffer, results, 3, packed, width);
}

static void interpolate_reals(const chunk_work *work, const point_block *block, real *buffer,
                              real *values, real scaling) {
  const cpu_points *points = work->points;
  _Alignas(64) real results[2 * BLOCK_POINTS];
  WITH_WIDTH(points->layout.shape.width, interpolate_width, work, block, buffer, results, true);
  for (int64_t i = 0; i < block->count; i++)
    values[block_record(points, block, (int)i)->index] =
        scaling * (results[2 * i] + results[2 * i + 1]);
}

static void interpolate_block(const chunk_work *work, const point_block *block, real *buffer,
                              real *values, real scaling) {
  const cpu_points *points = work->points;
  _Alignas(64) real results[2 * BLOCK_POINTS];
  WITH_WIDTH(points->layout.shape.width, interpolate_width, work, block, buffer, results, false);
  for (int64_t i = 0; i < block->count; i++) {
    const point_record *record = block_record(points, block, (int)i);
    complex_pair value = pair_load(results + 2 * i);
    if (points->factored) value = pair_multiply(value, record_factor(work, record));
    pair_store(values + 2 * (int64_t)record->index, scaling * value);
  }
}

SPECIALISED void copy_strip(real *restrict buffer, real *restrict grid, real *restrict carry,
                            int64_t offset, int64_t count) {
  (void)carry;
  memcpy(buffer + offset, grid, count * sizeof(real));
}

void VARIANT(interpolate)(const chunk_work *work) {
  // Cells of zero weight are read too, and stale scratch there could hold a NaN.
  int64_t halo = work->points->tiling.halo[0];
  int64_t row_cells =
      round_up(work->box.extent[0] - halo, VECTOR_CELLS) + round_up(halo, VECTOR_CELLS);
  for (int index = 0; index < work->vectors; index++)
    visit_strips(work, index, row_cells, NULL, copy_strip);
  VARIANT(visit_blocks)
  (work, false, work->points->layout.shape.real ? interpolate_reals : interpolate_block);
}
