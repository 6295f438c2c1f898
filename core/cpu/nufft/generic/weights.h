// The kernel's weights for a block of points, as spreading and interpolation read them. They live
// in a worker's scratch.
//
// A point's row of cells is widened to whole aligned vectors, with zero weights at both ends. That
// costs at most one more vector, but no access straddles a cache line, and a load that follows a
// neighbour's store is forwarded.
#ifndef NUFFT_CORE_CPU_NUFFT_GENERIC_WEIGHTS_H
#define NUFFT_CORE_CPU_NUFFT_GENERIC_WEIGHTS_H

#include "core/cpu/nufft/generic/variant.h"

enum { MOST_VECTORS = KERNEL_MAX_WIDTH / VECTOR_CELLS + 1 };

// WITH_WIDTH(width, function, ...) calls function(..., width), with the width as a constant.
// clang-format off
#define WIDTH_CASE(width, function, ...) case width: function(__VA_ARGS__, width); break;
#define FOUR_WIDTHS(first, ...)                                                                    \
  WIDTH_CASE((first), __VA_ARGS__) WIDTH_CASE((first) + 1, __VA_ARGS__)                            \
  WIDTH_CASE((first) + 2, __VA_ARGS__) WIDTH_CASE((first) + 3, __VA_ARGS__)
#if VARIANT_SINGLE
#define WIDE_WIDTHS(...)
#else
#define WIDE_WIDTHS(...)                                                                           \
  FOUR_WIDTHS(11, __VA_ARGS__) WIDTH_CASE(15, __VA_ARGS__) WIDTH_CASE(16, __VA_ARGS__)
#endif
#if VARIANT_UNROLLED
#define WITH_WIDTH(width, ...)                                                                     \
  switch (width) {                                                                                 \
    FOUR_WIDTHS(3, __VA_ARGS__) FOUR_WIDTHS(7, __VA_ARGS__) WIDE_WIDTHS(__VA_ARGS__)               \
    default: __builtin_unreachable();                                                              \
  }
#else
#define WITH_WIDTH(width, function, ...) function(__VA_ARGS__, width)
#endif
// clang-format on
_Static_assert(KERNEL_MIN_WIDTH == 3 && KERNEL_MAX_WIDTH_SINGLE == 10 && KERNEL_MAX_WIDTH == 16,
               "WITH_WIDTH lists every width");

typedef struct point_block {
  const char *records;
  int count;
  real *weights;
} point_block;

SPECIALISED int row_vectors(int width) { return (width + 2 * VECTOR_CELLS - 2) / VECTOR_CELLS; }

// The first axis comes first: for each point a quad of zeros, then its weights in whole quads.
SPECIALISED int64_t row_reals(int width) { return (width + 2 * QUAD_LANES - 1) & -QUAD_LANES; }

// The other axes follow, as [cell][point].
SPECIALISED real *axis_weights(real *weights, int width, int axis) {
  return weights + (row_reals(width) + 1 + (int64_t)(axis - 1) * width) * BLOCK_POINTS;
}

// A packed axis is the last, and has rows as the first does. This is where a point's weights start,
// if they are to be taken in pairs, one for each cell of the grid.
SPECIALISED const real *packed_weights(real *weights, int width, int dim, int point, int odd) {
  const real *rows = dim == 1 ? weights : axis_weights(weights, width, dim - 1);
  return rows + point * row_reals(width) + QUAD_LANES - odd;
}

// The weight of a point's `index`-th cell along y or z, in every lane.
SPECIALISED vector cell_weight(real *weights, int width, int axis, bool packed, int point,
                               point_record record, int64_t index) {
  if (!packed)
    return axis_weights(weights, width, axis)[index * BLOCK_POINTS + point] - (vector){0};
  return vector_repeat(packed_weights(weights, width, axis + 1, point, record_odd(record)) +
                       2 * index);
}

// The weights of the `index`-th vector of a point's row, each twice.
SPECIALISED vector row_weights(const real *weights, int width, int point, uint32_t cell,
                               int index) {
  quad cells = quad_load(weights + point * row_reals(width) + QUAD_LANES - cell % VECTOR_CELLS +
                         (int64_t)index * VECTOR_CELLS);
  return __builtin_shufflevector(cells, cells, LANES_TWICE);
}

// A packed 1D grid is a plain row of reals, which is taken in aligned quads.
SPECIALISED int64_t real_1d_quads(int width) { return (width + 2 * QUAD_LANES - 2) / QUAD_LANES; }

// Returns the position in the buffer of a point's first quad, and gives its weights.
SPECIALISED int64_t real_1d_start(const point_block *block, int width, int point,
                                  const point_record *record, const real **weights) {
  uint32_t first = 2 * record_cell(*record) + record_odd(*record);
  *weights = packed_weights(block->weights, width, 1, point, (int)(first % QUAD_LANES));
  return first / QUAD_LANES;
}

SPECIALISED const point_record *block_record(const cpu_points *points, const point_block *block,
                                             int point) {
  return (const point_record *)(block->records + point * points->record_bytes);
}

SPECIALISED complex_pair record_factor(const chunk_work *work, const point_record *record) {
  complex_pair factor = pair_load((const real *)(record + 1) + work->points->layout.shape.dim);
  return factor * (complex_pair){1, work->conjugate ? -1 : 1};
}

typedef void block_visitor(const chunk_work *work, const point_block *block, real *buffer,
                           real *values, real scaling);

// Evaluates the weights of each block of the chunk once, and visits it once for each vector.
void VARIANT(visit_blocks)(const chunk_work *work, bool spreading, block_visitor *visit);

// Visits the work's box in pieces that are contiguous both in the buffer and in the grid. Offsets
// and counts are in reals.
typedef void strip_visitor(real *restrict buffer, real *restrict grid, real *restrict carry,
                           int64_t offset, int64_t count);

SPECIALISED void visit_strips(const chunk_work *work, int index, int64_t row_cells, real *carry,
                              strip_visitor *visit) {
  const int64_t *cells = work->points->layout.shape.cells, *origin = work->box.origin;
  const cpu_tiling *tiling = &work->points->tiling;
  real *buffer = (real *)work->buffers + 2 * tiling->buffer_cells * index;
  real *grid = (real *)work->grid + 2 * stage_volume(cells) * index;
  for (int64_t k = 0, z = origin[2]; k < work->box.extent[2]; k++, z = z + 1 < cells[2] ? z + 1 : 0)
    for (int64_t j = 0, y = origin[1]; j < work->box.extent[1];
         j++, y = y + 1 < cells[1] ? y + 1 : 0) {
      int64_t row = k * tiling->stride[2] + j * tiling->stride[1];
      for (int64_t i = 0, x = origin[0]; i < row_cells; i += cells[0] - x, x = 0)
        visit(buffer, grid + 2 * ((z * cells[1] + y) * cells[0] + x), carry, 2 * (row + i),
              2 * smaller(row_cells - i, cells[0] - x));
    }
}

#endif
