// Evaluates the kernel's polynomials by Horner's rule, with one point in each lane, so that no lane
// is wasted at any width. The first axis, and a packed one, are then transposed into one row per
// point.
#include "core/cpu/nufft/generic/weights.h"

// Two vectors of points share each load of a coefficient.
enum { TOGETHER = 2, STEP = TOGETHER * LANES };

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

// Transposes a square of lanes within each quad.
SPECIALISED void transpose(vector square[QUAD_LANES]) {
  for (int size = 1; size < QUAD_LANES; size *= 2) {
    vector zipped[QUAD_LANES];
    for (int64_t i = 0; i < QUAD_LANES / 2; i++) {
      vector a = square[i], b = square[i + QUAD_LANES / 2];
      zipped[2 * i] = __builtin_shufflevector(a, b, LANES_ZIP_LOW);
      zipped[2 * i + 1] = __builtin_shufflevector(a, b, LANES_ZIP_HIGH);
    }
    for (int i = 0; i < QUAD_LANES; i++) square[i] = zipped[i];
  }
}

SPECIALISED void make_rows(int width, const real *columns, int count, real *restrict rows) {
  for (int point = 0; point < count; point += LANES) UNROLL(8)
  for (int64_t cell = 0; cell < width; cell += QUAD_LANES) {
    vector square[QUAD_LANES];
    for (int i = 0; i < QUAD_LANES; i++)
      square[i] =
          cell + i < width ? vector_load(columns + (cell + i) * BLOCK_POINTS + point) : (vector){0};
    transpose(square);
    UNROLL(8)
    for (int i = 0; i < LANES; i++) {
      quad part;
      for (int lane = 0; lane < QUAD_LANES; lane++)
        part[lane] = square[i % QUAD_LANES][i / QUAD_LANES * QUAD_LANES + lane];
      memcpy(rows + (point + i) * row_reals(width) + QUAD_LANES + cell, &part, sizeof part);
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

// The zeros between rows are written once.
static void clear_gaps(const points_shape *shape, const point_block *block) {
  for (int axis = 0; axis < shape->dim; axis++) {
    real *rows = rows_of(shape, block, axis);
    for (int point = 0; rows && point <= block->count; point++)
      memset(rows + point * row_reals(shape->width), 0, sizeof(quad));
  }
}

static void weigh(const cpu_points *points, const polynomials *kernel, const point_block *block) {
  int dim = points->layout.shape.dim;
  _Alignas(64) real offsets[3][BLOCK_POINTS];
  for (int axis = 0; axis < dim; axis++) {
    UNROLL(4)
    for (int i = 0; i < block->count; i++)
      offsets[axis][i] = ((const real *)(block_record(points, block, i) + 1))[axis];
    for (int i = block->count; i % STEP != 0; i++) offsets[axis][i] = 0;
  }
  WITH_WIDTH(points->layout.shape.width, weigh_width, kernel, &points->layout.shape, offsets,
             block);
}

// Block `index` of the run that starts at the chunk's point `begin`. It may be empty.
static point_block block_at(const chunk_work *work, int64_t begin, int64_t index) {
  const cpu_points *points = work->points;
  int64_t first = smaller(begin + index * BLOCK_POINTS, work->chunk->count);
  return (point_block){points->records + (work->chunk->begin + first) * points->record_bytes,
                       (int)smaller(BLOCK_POINTS, work->chunk->count - first),
                       (real *)work->weights + index % work->blocks * BLOCK_REALS};
}

static int64_t value_parts(const cpu_points *points) { return points->layout.shape.real ? 1 : 2; }

static void prefetch_values(const cpu_points *points, point_block block, const real *values) {
  if (points->tiling.count == 1) return;
  int64_t parts = value_parts(points);
  UNROLL(4)
  for (int i = 0; i < block.count; i++)
    __builtin_prefetch(values + parts * block_record(points, &block, i)->index);
}

void VARIANT(visit_blocks)(const chunk_work *work, bool spreading, block_visitor *visit) {
  const cpu_points *points = work->points;
  int pairs = (points->layout.shape.width + 1) / 2;
  polynomials kernel;
  for (int pair = 0; pair < pairs; pair++)
    for (int k = 0; k <= pairs; k++) {
      kernel.even[pair][k] = (real)points->layout.kernel->even[pair][k];
      kernel.odd[pair][k] = (real)points->layout.kernel->odd[pair][k];
    }

  int64_t count = work->chunk->count, run = (int64_t)work->blocks * BLOCK_POINTS;
  for (int64_t begin = 0; begin < count; begin += run) {
    int64_t blocks = divide_up(smaller(run, count - begin), BLOCK_POINTS);
    for (int64_t index = 0; index < work->vectors; index++) {
      real *buffer = (real *)work->buffers + 2 * points->tiling.buffer_cells * index;
      real *values =
          (real *)work->values + value_parts(points) * points->layout.shape.count * index;
      real scaling = (real)scaling_factor(work->scales, VARIANT_SINGLE, index, !spreading);
      for (int64_t i = 0; i < blocks; i++) {
        point_block block = block_at(work, begin, i);
        prefetch_values(points, block_at(work, begin, i + 1), values);
        if (begin == 0 && index == 0) clear_gaps(&points->layout.shape, &block);
        if (index == 0) weigh(points, &kernel, &block);
        visit(work, &block, buffer, values, scaling);
      }
    }
  }
}
