// Spreads and interpolates one point at a time. Its weights along x stay in registers
// and meet each of its rows, so stores bound spreading, and loads interpolation.
#include "core/cpu/nufft/generic/weights.h"

// The constants that shape a point's loops.
typedef struct row_form {
  int dim, width;
  bool packed;
  int64_t errors; // as in point_block, or 0 for plain sums
} row_form;

SPECIALISED int form_rows(row_form form) {
  return form.dim == 1 ? 1 : tiling_reach(form.width, form.dim, form.packed, 1);
}

SPECIALISED void spread_points(const chunk_work *work, point_block block, row_form form) {
  const int vectors = row_vectors(form.width);
  const int64_t stride = work->points->tiling.stride[1] / VECTOR_CELLS;
  for (int point = 0; point < block.count; point++) {
    point_record record = *block_record(&block, point);
    uint32_t cell = record_cell(record);
    vector *cells = (vector *)block.buffer + cell / VECTOR_CELLS, row[MOST_VECTORS];
    vector strength = value_load(block.values, block_record(&block, point), form.packed);
    UNROLL(17)
    for (int k = 0; k < vectors; k++)
      row[k] = strength * row_weights(block.weights, form.width, point, cell % VECTOR_CELLS, k);
    UNROLL(8)
    for (int j = 0; j < form_rows(form); j++, cells += stride) {
      vector weight =
          form.dim == 1 ? 1 - (vector){0}
                        : cell_weight(block.weights, form.width, 1, form.packed, point, record, j);
      UNROLL(17)
      for (int k = 0; k < vectors; k++) {
        if (form.errors) ADD_COMPENSATED(vector, cells[k], cells[form.errors + k], row[k] * weight);
        if (!form.errors) cells[k] += row[k] * weight;
      }
    }
  }
}

SPECIALISED void spread_real_1d(point_block block, int width) {
  const int64_t errors = block.errors * (LANES / QUAD_LANES);
  for (int point = 0; point < block.count; point++) {
    const point_record *record = block_record(&block, point);
    const real *weights = NULL;
    quad *cells =
        (quad *)block.buffer + real_1d_start(block.weights, width, point, *record, &weights);
    quad strength = vector_quad(value_load(block.values, record, true), 0);
    UNROLL(9)
    for (int64_t k = 0; k < real_1d_quads(width); k++) {
      quad term = quad_load(weights + k * QUAD_LANES) * strength;
      if (block.crowded) ADD_COMPENSATED(quad, cells[k], cells[errors + k], term);
      if (!block.crowded) cells[k] += term;
    }
  }
}

SPECIALISED void spread_width(const chunk_work *work, const point_block *block, int width) {
  const points_shape *shape = &work->points->layout.shape;
  if (block->errors == 0) __builtin_unreachable();
  if (shape->dim == 1 && shape->real)
    spread_real_1d(*block, width);
  else if (block->crowded)
    spread_points(work, *block, (row_form){shape->dim, width, shape->real, block->errors});
  else if (shape->dim == 1)
    spread_points(work, *block, (row_form){1, width, false, 0});
  else if (shape->real)
    spread_points(work, *block, (row_form){2, width, true, 0});
  else
    spread_points(work, *block, (row_form){2, width, false, 0});
}

void VARIANT(spread_rows)(const chunk_work *work, const point_block *block) {
  WITH_WIDTH(work->points->layout.shape.width, spread_width, work, block);
}

// The sum of a plane's rows, each times its weight.
SPECIALISED void sum_rows(point_block block, row_form form, int point, const vector *cells,
                          int64_t stride, vector *sum) {
  const int vectors = row_vectors(form.width);
  UNROLL(16)
  for (int j = 0; j < form_rows(form); j++, cells += stride) {
    vector weight = form.dim == 1
                        ? 1 - (vector){0}
                        : cell_weight(block.weights, form.width, 1, form.packed && form.dim == 2,
                                      point, *block_record(&block, point), j);
    UNROLL(17)
    for (int k = 0; k < vectors; k++) sum[k] = j ? sum[k] + cells[k] * weight : cells[k] * weight;
  }
}

SPECIALISED void interpolate_points(const chunk_work *work, point_block block, row_form form) {
  const int vectors = row_vectors(form.width);
  const int planes = form.dim == 3 ? tiling_reach(form.width, 3, form.packed, 2) : 0;
  const int32_t row_stride = work->points->tiling.stride[1],
                plane_stride = work->points->tiling.stride[2];
  for (int point = 0; point < block.count; point++) {
    point_record record = *block_record(&block, point);
    uint32_t cell = planes ? record_cell_3d(record, row_stride, plane_stride) : record_cell(record);
    const vector *cells = (const vector *)block.buffer + cell / VECTOR_CELLS;
    vector row[MOST_VECTORS] = {0}, total = {0};
    if (!planes) sum_rows(block, form, point, cells, row_stride / VECTOR_CELLS, row);
    UNROLL(1)
    for (int l = 0; l < planes; l++, cells += plane_stride / VECTOR_CELLS) {
      vector plane[MOST_VECTORS] = {0};
      sum_rows(block, form, point, cells, row_stride / VECTOR_CELLS, plane);
      vector weight = cell_weight(block.weights, form.width, 2, form.packed, point, record, l);
      UNROLL(17)
      for (int k = 0; k < vectors; k++) row[k] += plane[k] * weight;
    }
    UNROLL(17)
    for (int k = 0; k < vectors; k++) {
      vector term = row[k] * row_weights(block.weights, form.width, point, cell % VECTOR_CELLS, k);
      total = k ? total + term : term;
    }
    value_store(block.values, block_record(&block, point), form.packed, vector_add_cells(total));
  }
}

SPECIALISED void interpolate_real_1d(point_block block, int width) {
  for (int point = 0; point < block.count; point++) {
    const point_record *record = block_record(&block, point);
    const real *weights = NULL;
    const quad *cells =
        (const quad *)block.buffer + real_1d_start(block.weights, width, point, *record, &weights);
    quad total = {0};
    UNROLL(9)
    for (int64_t k = 0; k < real_1d_quads(width); k++)
      total += cells[k] * quad_load(weights + k * QUAD_LANES);
    value_store(block.values, record, true, quad_add_cells(total));
  }
}

SPECIALISED void interpolate_width(const chunk_work *work, const point_block *block, int width) {
  const points_shape *shape = &work->points->layout.shape;
  if (shape->dim == 3 && !PENCILS_INTERPOLATE)
    interpolate_points(work, *block, (row_form){3, width, shape->real, 0});
  else if (shape->dim == 1 && shape->real)
    interpolate_real_1d(*block, width);
  else if (shape->dim == 1)
    interpolate_points(work, *block, (row_form){1, width, false, 0});
  else if (shape->real)
    interpolate_points(work, *block, (row_form){2, width, true, 0});
  else
    interpolate_points(work, *block, (row_form){2, width, false, 0});
}

void VARIANT(interpolate_rows)(const chunk_work *work, const point_block *block) {
  WITH_WIDTH(work->points->layout.shape.width, interpolate_width, work, block);
}
