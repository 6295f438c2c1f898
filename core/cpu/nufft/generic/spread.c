// Spreads a chunk into its tile's buffer, one point at a time. A point's weighted row stays in
// registers and is added to each of its width^(dim - 1) rows, so stores bound the speed.
#include "core/cpu/nufft/generic/weights.h"

// Kahan's summation: `error` holds what the last addition lost, and joins the next.
#define ADD_COMPENSATED(type, sum, error, term)                                                    \
  do {                                                                                             \
    type owed = (term) + (error), total = (sum) + owed;                                            \
    (error) = owed - (total - (sum));                                                              \
    (sum) = total;                                                                                 \
  } while (0)

// `errors` is the distance to the buffer of errors, or 0 for plain sums.
SPECIALISED void add_row(vector *cells, const vector *row, vector weight, int vectors,
                         int64_t errors) {
  UNROLL(17)
  for (int k = 0; k < vectors; k++) {
    if (errors) ADD_COMPENSATED(vector, cells[k], cells[errors + k], row[k] * weight);
    if (!errors) cells[k] += row[k] * weight;
  }
}

// On a packed grid a strength fills both parts, and the last axis weighs each part on its own.
SPECIALISED void spread_points(const chunk_work *work, const point_block *block, real *buffer,
                               const real *strengths, int dim, bool packed, int width,
                               int64_t errors) {
  const int vectors = row_vectors(width), count = block->count;
  const int64_t row_stride = work->points->tiling.stride[1] / VECTOR_CELLS;
  const int64_t plane_stride = work->points->tiling.stride[2] / VECTOR_CELLS;
  const int64_t record_bytes = work->points->record_bytes;
  const int planes = dim == 3 ? tiling_reach(width, dim, packed, 2) : dim - 1;
  const int rows = tiling_reach(width, dim, packed, 1);
  const char *next = block->records;
  real *weights = block->weights;
  for (int point = 0; point < count; point++, next += record_bytes) {
    point_record record = *(const point_record *)next;
    vector *cells = (vector *)buffer + record_cell(record) / VECTOR_CELLS, row[MOST_VECTORS];
    vector strength = vector_repeat(strengths + 2 * (int64_t)point);
    UNROLL(17)
    for (int k = 0; k < vectors; k++)
      row[k] = strength * row_weights(weights, width, point, record_cell(record), k);
    if (dim == 1) add_row(cells, row, 1 - (vector){0}, vectors, errors);
    UNROLL(1)
    for (int l = 0; l < planes; l++, cells += plane_stride) {
      vector scaled[MOST_VECTORS], *line = cells;
      UNROLL(17)
      for (int k = 0; k < vectors; k++)
        scaled[k] =
            dim == 3 ? row[k] * cell_weight(weights, width, 2, packed, point, record, l) : row[k];
      UNROLL(4)
      for (int j = 0; j < rows; j++, line += row_stride)
        add_row(line, scaled, cell_weight(weights, width, 1, packed && dim == 2, point, record, j),
                vectors, errors);
    }
  }
}

SPECIALISED void spread_real_1d(const chunk_work *work, const point_block *block, real *buffer,
                                const real *strengths, int width, int64_t errors) {
  for (int point = 0; point < block->count; point++) {
    const real *weights = NULL;
    quad *cells =
        (quad *)buffer +
        real_1d_start(block, width, point, block_record(work->points, block, point), &weights);
    UNROLL(9)
    for (int64_t k = 0; k < real_1d_quads(width); k++) {
      quad term = quad_load(weights + k * QUAD_LANES) * strengths[2 * (int64_t)point];
      if (errors) ADD_COMPENSATED(quad, cells[k], cells[errors * (LANES / QUAD_LANES) + k], term);
      if (!errors) cells[k] += term;
    }
  }
}

SPECIALISED void spread_width(const chunk_work *work, const point_block *block, real *buffer,
                              const real *strengths, bool packed, int width) {
  int dim = work->points->layout.shape.dim;
  int64_t errors = work->vectors * work->points->tiling.buffer_cells / VECTOR_CELLS;
  if (errors == 0) __builtin_unreachable();
  if (packed && dim == 1)
    spread_real_1d(work, block, buffer, strengths, width, work->chunk->crowded ? errors : 0);
  else if (work->chunk->crowded)
    spread_points(work, block, buffer, strengths, dim, packed, width, errors);
  else if (dim == 1)
    spread_points(work, block, buffer, strengths, 1, packed, width, 0);
  else if (dim == 2)
    spread_points(work, block, buffer, strengths, 2, packed, width, 0);
  else
    spread_points(work, block, buffer, strengths, 3, packed, width, 0);
}

static void spread_reals(const chunk_work *work, const point_block *block, real *buffer,
                         real *values, real scaling) {
  _Alignas(64) real strengths[2 * BLOCK_POINTS];
  for (int64_t i = 0; i < block->count; i++) {
    real value = scaling * values[block_record(work->points, block, (int)i)->index];
    pair_store(strengths + 2 * i, (complex_pair){value, value});
  }
  WITH_WIDTH(work->points->layout.shape.width, spread_width, work, block, buffer, strengths, true);
}

static void spread_block(const chunk_work *work, const point_block *block, real *buffer,
                         real *values, real scaling) {
  const cpu_points *points = work->points;
  _Alignas(64) real strengths[2 * BLOCK_POINTS];
  for (int64_t i = 0; i < block->count; i++) {
    const point_record *record = block_record(points, block, (int)i);
    complex_pair value = scaling * pair_load(values + 2 * (int64_t)record->index);
    if (points->factored) value = pair_multiply(value, record_factor(work, record));
    pair_store(strengths + 2 * i, value);
  }
  WITH_WIDTH(points->layout.shape.width, spread_width, work, block, buffer, strengths, false);
}

void VARIANT(spread)(const chunk_work *work) {
  int64_t buffers = (int64_t)work->vectors * (1 + work->chunk->crowded);
  memset(work->buffers, 0, buffers * work->points->tiling.buffer_cells * sizeof(complex_pair));
  VARIANT(visit_blocks)(work, true, work->points->layout.shape.real ? spread_reals : spread_block);
}

SPECIALISED void add_strip(real *restrict buffer, real *restrict grid, real *restrict carry,
                           int64_t offset, int64_t count) {
  if (carry)
    for (int64_t i = 0; i < count; i++)
      ADD_COMPENSATED(real, grid[i], carry[offset + i], buffer[offset + i]);
  else
    for (int64_t i = 0; i < count; i++) grid[i] += buffer[offset + i];
}

void VARIANT(commit)(const chunk_work *work, int index, void *carry) {
  visit_strips(work, index, work->box.extent[0], carry, add_strip);
}
