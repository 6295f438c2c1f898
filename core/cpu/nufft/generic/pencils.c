// Spreads and interpolates in 3D, one plane of a pencil at a time: see ../pencils.h. The rectangle
// is cut into patches that fit the registers, and products bound the speed.
#include "core/cpu/nufft/generic/weights.h"

enum {
  PATCH_VECTORS = VECTOR_REGISTERS - 4, // leaves registers for the operands
  PATCH_COLUMNS = 3,
  PATCH_ROWS = KERNEL_MAX_WIDTH + TILING_PENCIL_ROWS - 1,
};

// A block's points, as the loop over a patch reads them.
typedef struct pencil_block {
  // A point's weights along x times its strength, or its sums before those weights.
  vector rows[MOST_VECTORS + 1][BLOCK_POINTS];
  // Where its weights for the rectangle's first row, and for the tile's first plane, would be.
  int32_t y_at[BLOCK_POINTS], z_at[BLOCK_POINTS];
} pencil_block;

// Consecutive points of one pencil.
typedef struct pencil_run {
  pencil_block *points;
  const real *weights;
  real *corner;
  int64_t row_stride, plane_stride, errors; // in reals; `errors` is 0 for plain sums
  int64_t z_step, first_plane, end_plane, reach;
  bool packed;
  const uint8_t *started; // for each plane, the end of the points that start there or before
} pencil_run;

typedef struct patch {
  int rows, columns;
  bool packed;
  vector (*along_x)[BLOCK_POINTS];
  const real *along_y, *along_z;
  real *cells;
  int64_t begin, end;
} patch;

SPECIALISED vector plane_weight(const pencil_run *run, patch own, int64_t point) {
  const real *weight = own.along_z + run->points->z_at[point];
  return own.packed ? vector_repeat(weight) : *weight - (vector){0};
}

SPECIALISED void spread_patch(const pencil_run *run, patch own) {
  vector sums[PATCH_ROWS][PATCH_COLUMNS];
  UNROLL(20)
  for (int j = 0; j < own.rows; j++) {
    UNROLL(3)
    for (int k = 0; k < own.columns; k++) sums[j][k] = (vector){0};
  }
  for (int64_t point = own.begin; point < own.end; point++) {
    const real *along_y = own.along_y + run->points->y_at[point];
    vector row[PATCH_COLUMNS], weight = plane_weight(run, own, point);
    UNROLL(3)
    for (int k = 0; k < own.columns; k++) row[k] = own.along_x[k][point] * weight;
    UNROLL(20)
    for (int64_t j = 0; j < own.rows; j++) {
      UNROLL(3)
      for (int k = 0; k < own.columns; k++) sums[j][k] += row[k] * along_y[j * BLOCK_POINTS];
    }
  }
  UNROLL(20)
  for (int j = 0; j < own.rows; j++, own.cells += run->row_stride) {
    loose_vector *cells = (loose_vector *)own.cells,
                 *errors = (loose_vector *)(own.cells + run->errors);
    UNROLL(3)
    for (int k = 0; k < own.columns; k++) {
      if (run->errors) ADD_COMPENSATED(vector, cells[k], errors[k], sums[j][k]);
      if (!run->errors) cells[k] += sums[j][k];
    }
  }
}

SPECIALISED void interpolate_patch(const pencil_run *run, patch own) {
  vector cells[PATCH_ROWS][PATCH_COLUMNS];
  UNROLL(20)
  for (int j = 0; j < own.rows; j++, own.cells += run->row_stride) {
    UNROLL(3)
    for (int64_t k = 0; k < own.columns; k++) cells[j][k] = vector_load(own.cells + k * LANES);
  }
  for (int64_t point = own.begin; point < own.end; point++) {
    const real *along_y = own.along_y + run->points->y_at[point];
    vector sums[2][PATCH_COLUMNS]; // of the even and the odd rows, if that hides more latency
    const int chains =
        own.columns == 1 || own.rows * own.columns + 2 * own.columns <= PATCH_VECTORS ? 2 : 1;
    UNROLL(20)
    for (int64_t j = 0; j < own.rows; j++) {
      UNROLL(3)
      for (int k = 0; k < own.columns; k++) {
        vector term = cells[j][k] * along_y[j * BLOCK_POINTS];
        sums[j % chains][k] = j < chains ? term : sums[j % chains][k] + term;
      }
    }
    vector weight = plane_weight(run, own, point);
    UNROLL(3)
    for (int k = 0; k < own.columns; k++)
      own.along_x[k][point] += (chains == 2 ? sums[0][k] + sums[1][k] : sums[0][k]) * weight;
  }
}

// Takes one patch of the rectangle through all the planes.
SPECIALISED void sweep(const pencil_run *from, int64_t row, int64_t column, bool spreading,
                       bool packed, int rows, int columns) {
  if (rows * columns > PATCH_VECTORS) __builtin_unreachable();
  const pencil_run run = *from;
  for (int64_t plane = run.first_plane; plane < run.end_plane; plane++) {
    patch own = {.rows = rows,
                 .columns = columns,
                 .packed = packed,
                 .along_x = run.points->rows + column,
                 .along_y = run.weights + row * BLOCK_POINTS,
                 .along_z = run.weights + plane * run.z_step,
                 .cells =
                     run.corner + plane * run.plane_stride + row * run.row_stride + column * LANES,
                 .begin = run.started[plane - run.reach],
                 .end = run.started[plane]};
    if (own.begin == own.end) continue;
    if (spreading) spread_patch(&run, own);
    if (!spreading && PENCILS_INTERPOLATE) interpolate_patch(&run, own);
  }
}

// WITH_ROWS(rows, function, ...) calls function(..., rows), with the rows as a constant.
// clang-format off
#define WITH_ROWS(rows, ...)                                                                       \
  switch (rows) {                                                                                  \
    FOUR_WIDTHS(3, __VA_ARGS__) FOUR_WIDTHS(7, __VA_ARGS__) FOUR_WIDTHS(11, __VA_ARGS__)           \
    FOUR_WIDTHS(15, __VA_ARGS__) WIDTH_CASE(19, __VA_ARGS__)                                       \
    default: __builtin_unreachable();                                                              \
  }
// clang-format on
_Static_assert(PATCH_ROWS == 19, "WITH_ROWS lists every height");

SPECIALISED void sweep_rows(const pencil_run *run, int64_t row, int64_t column, bool spreading,
                            int columns, int rows) {
  UNROLL(3)
  for (int constant = 1; constant <= PATCH_COLUMNS; constant++) {
    if (columns == constant && run->packed)
      sweep(run, row, column, spreading, true, rows, constant);
    if (columns == constant && !run->packed)
      sweep(run, row, column, spreading, false, rows, constant);
  }
}

static void sweep_patch(const pencil_run *run, int64_t row, int64_t column, bool spreading,
                        int columns, int rows) {
#if VARIANT_UNROLLED
  WITH_ROWS(rows, sweep_rows, run, row, column, spreading, columns);
#else
  sweep(run, row, column, spreading, run->packed, rows, columns);
#endif
}

static void sweep_rectangle(const pencil_run *run, int rows, int columns, bool spreading) {
  int height = rows > PATCH_VECTORS ? (rows + 1) / 2 : rows;
  int most = (int)smaller(PATCH_COLUMNS, PATCH_VECTORS / height);
  if (columns == 4) most = (int)smaller(most, 2); // a single column is bound by its loads
  for (int row = 0; row < rows; row += height)
    for (int column = 0; column < columns; column += most)
      sweep_patch(run, row, column, spreading, (int)smaller(most, columns - column),
                  (int)smaller(height, rows - row));
}

// Sweeps each run of the block's points. Crowded runs are cut short, since their sums are plain.
static void sweep_block(const chunk_work *work, const point_block *block, pencil_block *points,
                        bool spreading) {
  const points_shape *shape = &work->points->layout.shape;
  const int32_t *strides = work->points->tiling.stride;
  const pencil_shape pencil = work->chunk->pencil;
  const bool compensated = spreading && block->crowded;
  const int width = shape->width;
  const int longest =
      compensated ? (int)fmin(fmax(1, shape->max_additions), BLOCK_POINTS) : BLOCK_POINTS;
  uint8_t started[KERNEL_MAX_WIDTH + TILING_SIDE_3D + KERNEL_MAX_WIDTH];
  pencil_run run = {.points = points,
                    .weights = block->weights,
                    .row_stride = 2 * (int64_t)strides[1],
                    .plane_stride = 2 * (int64_t)strides[2],
                    .errors = compensated ? block->errors * LANES : 0,
                    .z_step = shape->real ? 2 : BLOCK_POINTS,
                    .reach = tiling_reach(width, 3, shape->real, 2),
                    .packed = shape->real,
                    .started = started + KERNEL_MAX_WIDTH};
  const real *y_weights = axis_weights(block->weights, width, 1);
  for (int point = 0; point < block->count;) {
    const int begin = point, end = (int)smaller(block->count, begin + longest);
    pencil_point at = pencil_decode(block_record(block, point)->start), first = at;
    memset(started, begin, sizeof started);
    do {
      const real *z_weights = shape->real ? packed_weights(block->weights, width, 3, point,
                                                           record_odd(*block_record(block, point)))
                                          : axis_weights(block->weights, width, 2) + point;
      points->y_at[point] =
          (int32_t)(y_weights - run.weights + point - (int64_t)at.y * BLOCK_POINTS);
      points->z_at[point] = (int32_t)(z_weights - run.weights - at.plane * run.z_step);
      started[KERNEL_MAX_WIDTH + at.plane] = (uint8_t)++point;
      run.end_plane = at.plane + run.reach;
      at = pencil_decode(block_record(block, point)->start);
    } while (point < end && at.corner == first.corner);
    uint8_t most = (uint8_t)begin;
    for (uint8_t *plane = started + KERNEL_MAX_WIDTH + first.plane;
         plane < run.started + run.end_plane; plane++)
      *plane = most = *plane > most ? *plane : most;
    run.first_plane = first.plane;
    run.corner = block->buffer + 2 * (int64_t)first.corner;
    sweep_rectangle(&run, width + pencil.starts[1] - 1, pencil.vectors, spreading);
  }
}

void VARIANT(spread_pencils)(const chunk_work *work, const point_block *from) {
  const point_block block = *from;
  const int width = work->points->layout.shape.width, vectors = work->chunk->pencil.vectors;
  const bool packed = work->points->layout.shape.real;
  pencil_block points;
  for (int point = 0; point < block.count; point++) {
    const point_record *record = block_record(&block, point);
    vector strength = value_load(block.values, record, packed);
    uint32_t x = pencil_decode(record->start).x;
    for (int k = 0; k < vectors; k++)
      points.rows[k][point] = strength * row_weights(block.weights, width, point, x, k);
  }
  sweep_block(work, from, &points, true);
}

void VARIANT(interpolate_pencils)(const chunk_work *work, const point_block *from) {
  const point_block block = *from;
  const int width = work->points->layout.shape.width, vectors = work->chunk->pencil.vectors;
  const bool packed = work->points->layout.shape.real;
  pencil_block points;
  for (int k = 0; k < vectors; k++) memset(points.rows[k], 0, block.count * sizeof(vector));
  sweep_block(work, from, &points, false);
  for (int point = 0; point < block.count; point++) {
    const point_record *record = block_record(&block, point);
    uint32_t x = pencil_decode(record->start).x;
    vector total = {0};
    for (int k = 0; k < vectors; k++)
      total += points.rows[k][point] * row_weights(block.weights, width, point, x, k);
    value_store(block.values, record, packed, vector_add_cells(total));
  }
}
