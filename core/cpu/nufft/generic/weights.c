// Evaluates the kernel's polynomials by Horner's rule, with one point in each lane, so that no lane
// is wasted at any width. The first axis, and a packed one, are then transposed into one row per
// point.
#include "core/cpu/nufft/generic/weights.h"

// Several vectors of points share each load of a coefficient, and hide the products' latency.
enum { TOGETHER = 4, STEP = TOGETHER * LANES };

typedef struct polynomials {
  real even[KERNEL_MAX_PAIRS][KERNEL_MAX_TERMS], odd[KERNEL_MAX_PAIRS][KERNEL_MAX_TERMS];
} polynomials;

// Writes [cell][point].
SPECIALISED void evaluate(const polynomials *kernel, int width, const real *offsets, int count,
                          real *restrict weights) {
  int pairs = (width + 1) / 2;
  for (int point = 0; point < count; point += STEP) {
    vector u[TOGETHER], square[TOGETHER];
    for (int64_t t = 0; t < TOGETHER; t++) {
      u[t] = vector_load(offsets + point + t * LANES);
      square[t] = u[t] * u[t];
    }
    UNROLL(1)
    for (int64_t pair = 0; pair < pairs; pair++) {
      vector even[TOGETHER], odd[TOGETHER];
      for (int t = 0; t < TOGETHER; t++) {
        even[t] = kernel->even[pair][pairs] - (vector){0};
        odd[t] = kernel->odd[pair][pairs] - (vector){0};
      }
      UNROLL(8)
      for (int k = pairs - 1; k >= 0; k--)
        for (int t = 0; t < TOGETHER; t++) {
          even[t] = even[t] * square[t] + kernel->even[pair][k];
          odd[t] = odd[t] * square[t] + kernel->odd[pair][k];
        }
      for (int64_t t = 0; t < TOGETHER; t++) {
        real *column = weights + point + t * LANES;
        vector_store(column + pair * BLOCK_POINTS, even[t] + u[t] * odd[t]);
        vector_store(column + (width - 1 - pair) * BLOCK_POINTS, even[t] - u[t] * odd[t]);
      }
    }
  }
}

SPECIALISED void make_rows(int width, const real *columns, int count, real *restrict rows) {
  for (int point = 0; point < count; point += LANES) {
    UNROLL(8)
    for (int64_t cell = 0; cell < width; cell += QUAD_LANES) {
      vector square[QUAD_LANES];
      for (int i = 0; i < QUAD_LANES; i++)
        square[i] = cell + i < width ? vector_load(columns + (cell + i) * BLOCK_POINTS + point)
                                     : (vector){0};
      vector_transpose(square, QUAD_LANES);
      UNROLL(16)
      for (int i = 0; i < LANES; i++) {
        quad part = vector_quad(square[i % QUAD_LANES], i / QUAD_LANES);
        memcpy(rows + (point + i) * row_reals(width) + ROW_GAP + cell, &part, sizeof part);
      }
    }
  }
}

// Where an axis's rows go, or NULL if it has none.
SPECIALISED real *rows_of(const points_shape *shape, const point_block *block, int axis) {
  if (axis == 0) return block->weights;
  return stage_packing(shape, axis) == 2 ? axis_weights(block->weights, shape->width, axis) : NULL;
}

SPECIALISED void weigh_width(const polynomials *kernel, const points_shape *shape,
                             real offsets[3][BLOCK_POINTS], const point_block *block, int width) {
  _Alignas(64) real columns[KERNEL_MAX_WIDTH * BLOCK_POINTS];
  for (int axis = 0; axis < shape->dim; axis++) {
    real *rows = rows_of(shape, block, axis);
    evaluate(kernel, width, offsets[axis], block->count,
             rows ? columns : axis_weights(block->weights, width, axis));
    if (rows) make_rows(width, columns, block->count, rows);
  }
}

// The zeros between rows, and round a 3D kernel's weights along y, are written once.
static void clear_gaps(const points_shape *shape, const point_block *block) {
  for (int axis = 0; axis < shape->dim; axis++) {
    real *rows = rows_of(shape, block, axis);
    for (int point = 0; rows && point <= block->count; point++)
      memset(rows + point * row_reals(shape->width), 0, ROW_GAP * sizeof(real));
    const int64_t gap = (int64_t)TILING_PENCIL_ROWS * BLOCK_POINTS;
    if (shape->dim == 3 && axis > 0)
      memset(axis_weights(block->weights, shape->width, axis) - gap, 0, gap * sizeof(real));
  }
}

SPECIALISED void gather_offsets(const point_block *block, real offsets[3][BLOCK_POINTS], int dim) {
  const char *record = block->records;
  const int64_t count = block->count, record_bytes = block->values.record_bytes;
  UNROLL(4)
  for (int64_t i = 0; i < count; i++, record += record_bytes) {
    __builtin_prefetch(record + record_bytes * 3 * BLOCK_POINTS);
    for (int axis = 0; axis < dim; axis++)
      offsets[axis][i] = ((const real *)(record + sizeof(point_record)))[axis];
  }
  for (int axis = 0; axis < dim; axis++)
    for (int64_t i = count; i % STEP != 0; i++) offsets[axis][i] = 0;
}

static void weigh(const points_shape *shape, const polynomials *kernel, const point_block *block) {
  _Alignas(64) real offsets[3][BLOCK_POINTS];
  if (shape->dim == 1) gather_offsets(block, offsets, 1);
  if (shape->dim == 2) gather_offsets(block, offsets, 2);
  if (shape->dim == 3) gather_offsets(block, offsets, 3);
  WITH_WIDTH(shape->width, weigh_width, kernel, shape, offsets, block);
}

void VARIANT(visit_blocks)(const chunk_work *work, bool spreading, block_visitor *visit) {
  const cpu_points *points = work->points;
  const points_shape *shape = &points->layout.shape;
  int pairs = (shape->width + 1) / 2;
  polynomials kernel;
  for (int pair = 0; pair < pairs; pair++)
    for (int k = 0; k <= pairs; k++) {
      kernel.even[pair][k] = (real)points->layout.kernel->even[pair][k];
      kernel.odd[pair][k] = (real)points->layout.kernel->odd[pair][k];
    }

  const int64_t count = work->chunk->count, run = (int64_t)work->blocks * BLOCK_POINTS;
  const int64_t parts = shape->real ? 1 : 2, buffer_reals = 2 * points->tiling.buffer_cells;
  point_block block = {.crowded = work->chunk->crowded,
                       .errors = work->vectors * buffer_reals / LANES,
                       .values = {.record_bytes = points->record_bytes,
                                  .factor_at = points->factored ? shape->dim : 0,
                                  .conjugation = {1, work->conjugate ? -1 : 1}}};
  for (int64_t begin = 0; begin < count; begin += run)
    for (int64_t index = 0; index < work->vectors; index++) {
      block.buffer = (real *)work->buffers + buffer_reals * index;
      block.values.data = (real *)work->values + parts * shape->count * index;
      block.values.scaling = (real)scaling_factor(work->scales, VARIANT_SINGLE, index, !spreading);
      block.weights = work->weights;
      for (int64_t first = begin; first < smaller(begin + run, count); first += BLOCK_POINTS) {
        block.records = points->records + (work->chunk->begin + first) * points->record_bytes;
        block.count = (int)smaller(BLOCK_POINTS, count - first);
        // Each later block's values are asked for by the block before it.
        for (int i = 0; first == 0 && i < block.count; i++)
          __builtin_prefetch(block.values.data + parts * block_record(&block, i)->index);
        if (begin == 0 && index == 0) clear_gaps(shape, &block);
        if (index == 0) weigh(shape, &kernel, &block);
        visit(work, &block);
        block.weights += BLOCK_REALS;
      }
    }
}
