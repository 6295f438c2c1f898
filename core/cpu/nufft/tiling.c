#include "core/cpu/nufft/tiling.h"

#include "core/cpu/runtime/threads.h"

enum {
  // What stays in the second-level cache. A 1D grid this small is one tile, and needs no sort.
  CACHED_BYTES = 256 << 10,
};

// By precision and dimension. A buffer is about the size of the first-level cache in 1D and 2D, and
// fits the second in 3D. No side is shorter than a halo, so only neighbours overlap.
static const int SHIFTS[2][3][3] = {{{11}, {6, 5}, {5, 4, 4}}, {{12}, {6, 5}, {5, 4, 5}}};

// A pencil's rectangle starts at a whole vector, or else is no longer than a kernel's vectors.
int64_t tiling_read_cells(const cpu_tiling *tiling, const points_shape *shape, int axis,
                          int64_t side) {
  const int64_t unit = tiling->vector_cells, halo = tiling->halo[axis];
  if (axis == 1 && shape->dim == 3) return round_up(side, TILING_PENCIL_ROWS) + halo;
  if (axis > 0) return side + halo;
  return round_up(side, unit) + round_up(shape->dim == 3 ? shape->width : halo, unit);
}

cpu_tiling tiling_make(const cpu_device *device, const points_shape *shape) {
  int64_t complex_bytes = stage_complex_bytes(shape->single);
  bool one_tile = shape->dim == 1 && shape->cells[0] * complex_bytes <= CACHED_BYTES;

  cpu_tiling tiling = {
      .count = 1, .buffer_cells = 1, .vector_cells = cpu_lanes(device, shape->single) / 2};
  for (int axis = 0; axis < 3; axis++) {
    tiling.shift[axis] = one_tile ? 30 : SHIFTS[shape->single][shape->dim - 1][axis];
    int64_t side = smaller((int64_t)1 << tiling.shift[axis], shape->cells[axis]);
    tiling.halo[axis] =
        axis < shape->dim ? tiling_reach(shape->width, shape->dim, shape->real, axis) - 1 : 0;
    tiling.tiles[axis] = (int32_t)divide_up(shape->cells[axis], side);
    tiling.stride[axis] = (int32_t)tiling.buffer_cells;
    tiling.buffer_cells *= tiling_read_cells(&tiling, shape, axis, side);
    tiling.count *= tiling.tiles[axis];
  }
  tiling.group = larger(1, CACHED_BYTES / (tiling.buffer_cells * complex_bytes));
  return tiling;
}

tile_box tiling_box(const cpu_tiling *tiling, const int64_t cells[3], int64_t tile) {
  tile_box box;
  for (int axis = 0; axis < 3; axis++) {
    int64_t side = (int64_t)1 << tiling->shift[axis];
    box.origin[axis] = tile % tiling->tiles[axis] * side;
    box.extent[axis] = smaller(side, cells[axis] - box.origin[axis]) + tiling->halo[axis];
    tile /= tiling->tiles[axis];
  }
  return box;
}

int64_t tiling_sparse_points(const cpu_tiling *tiling) {
  enum { VECTORS_A_ROW = 3, VECTORS_A_POINT = 16 }; // the cost of starting on each
  int64_t row = tiling->halo[0] + (int64_t)VECTORS_A_ROW * tiling->vector_cells;
  return tiling->buffer_cells / (row * (tiling->halo[1] + 1) * (tiling->halo[2] + 1) +
                                 (int64_t)VECTORS_A_POINT * tiling->vector_cells);
}

int64_t tiling_segment_points(const cpu_tiling *tiling, const points_shape *shape) {
  if (tiling->count == 1) return shape->count;
  int64_t wanted = larger(1 << 18, 2 * stage_volume(shape->cells));
  return divide_up(shape->count, larger(1, shape->count / wanted));
}

// Where a somewhat shorter chunk cannot be crowded, that is cheaper than compensated sums.
int64_t tiling_chunk_points(const cpu_tiling *tiling, const points_shape *shape) {
  int64_t cells = tiling->buffer_cells, longest = larger(16384, shape->dim == 1 ? 4 * cells : 0);
  bool cut = shape->dim < 3 && shape->max_additions >= (double)larger(256, cells / 4);
  return cut && shape->max_additions < (double)longest ? (int64_t)shape->max_additions : longest;
}

// Colours alternate along an axis. An even tile that wraps round onto tile 0 takes a third.
int tiling_colour(const cpu_tiling *tiling, const int64_t cells[3], int64_t tile) {
  tile_box box = tiling_box(tiling, cells, tile);
  int colour = 0;
  for (int axis = 2; axis >= 0; axis--) {
    int64_t origin = box.origin[axis];
    bool odd = (origin >> tiling->shift[axis]) & 1;
    bool wraps = origin > 0 && origin + box.extent[axis] > cells[axis];
    colour = 3 * colour + (odd ? 1 : 2 * wraps);
  }
  return colour;
}
