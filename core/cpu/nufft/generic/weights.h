// The kernel's weights for a block of points, as spreading and interpolation read them. They live
// in a worker's scratch.
//
// A point's row of cells is widened to whole aligned vectors, with zero weights at both ends. That
// costs at most one more vector, but no access straddles a cache line, and a load that follows a
// neighbour's store is forwarded.
#ifndef NUFFT_CORE_CPU_NUFFT_GENERIC_WEIGHTS_H
#define NUFFT_CORE_CPU_NUFFT_GENERIC_WEIGHTS_H

#include "core/cpu/nufft/generic/values.h"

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
  bool crowded;
  real *buffer;   // of the vector in hand
  int64_t errors; // the distance to that of its rounding errors, in vectors
  value_array values;
} point_block;

SPECIALISED int row_vectors(int width) { return (width + 2 * VECTOR_CELLS - 2) / VECTOR_CELLS; }

// The first axis comes first: for each point a gap of zeros, then its weights in whole quads. A gap
// also ends the row before it.
enum { ROW_GAP = LANES };
SPECIALISED int64_t row_reals(int width) { return ROW_GAP + round_up(width, QUAD_LANES); }

// The other axes follow, as [cell][point], with rows of zeros before each.
SPECIALISED real *axis_weights(real *weights, int width, int axis) {
  return weights +
         (row_reals(width) + 1 + (int64_t)(axis - 1) * width + (int64_t)axis * TILING_PENCIL_ROWS) *
             BLOCK_POINTS;
}

// A packed axis is the last, and has rows as the first does. This is where a point's weights start,
// if they are to be taken in pairs, one for each cell of the grid.
SPECIALISED const real *packed_weights(real *weights, int width, int dim, int point, int odd) {
  const real *rows = dim == 1 ? weights : axis_weights(weights, width, dim - 1);
  return rows + point * row_reals(width) + ROW_GAP - odd;
}

// The weight of a point's `index`-th cell along y or z, in every lane.
SPECIALISED vector cell_weight(real *weights, int width, int axis, bool packed, int point,
                               point_record record, int64_t index) {
  if (!packed)
    return axis_weights(weights, width, axis)[index * BLOCK_POINTS + point] - (vector){0};
  return vector_repeat(packed_weights(weights, width, axis + 1, point, record_odd(record)) +
                       2 * index);
}

// The weights of the `index`-th vector of a row in which the kernel starts at `cell`, each twice.
SPECIALISED vector row_weights(const real *weights, int width, int point, uint32_t cell,
                               int64_t index) {
  return vector_load_twice(weights + point * row_reals(width) + ROW_GAP - cell +
                           index * VECTOR_CELLS);
}

// A packed 1D grid is a plain row of reals, which is taken in aligned quads.
SPECIALISED int64_t real_1d_quads(int width) { return (width + 2 * QUAD_LANES - 2) / QUAD_LANES; }

// Returns the position in the buffer of a point's first quad, and gives its weights.
SPECIALISED int64_t real_1d_start(real *all, int width, int point, point_record record,
                                  const real **weights) {
  uint32_t first = 2 * record_cell(record) + record_odd(record);
  *weights = packed_weights(all, width, 1, point, (int)(first % QUAD_LANES));
  return first / QUAD_LANES;
}

SPECIALISED const point_record *block_record(const point_block *block, int64_t point) {
  return (const point_record *)(block->records + point * block->values.record_bytes);
}

// Kahan's summation: `error` holds what the last addition lost, and joins the next.
#define ADD_COMPENSATED(type, sum, error, term)                                                    \
  do {                                                                                             \
    type owed = (term) + (error), total = (sum) + owed;                                            \
    (error) = owed - (total - (sum));                                                              \
    (sum) = total;                                                                                 \
  } while (0)

typedef void block_visitor(const chunk_work *work, const point_block *block);

// Evaluates the weights of each block of the chunk once, and visits it once for each vector.
void VARIANT(visit_blocks)(const chunk_work *work, bool spreading, block_visitor *visit);

// 1D and 2D take rows, and 3D takes pencils. Interpolation has no stores to save, so it gains by
// pencils only if their patches are large.
enum { PENCILS_INTERPOLATE = VECTOR_REGISTERS == 32 };
block_visitor VARIANT(spread_rows), VARIANT(interpolate_rows);
block_visitor VARIANT(spread_pencils), VARIANT(interpolate_pencils);

#endif
