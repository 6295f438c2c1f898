#include "core/cpu/nufft/tiling.h"

#include "core/cpu/runtime/threads.h"

enum {
  ROW_CELLS = 4, // in the widest vector
  // What stays in the second-level cache. A 1D grid this small is one tile, and needs no sort.
  CACHED_BYTES = 256 << 10,
};

// By precision and dimension. A buffer fits the first-level cache in 1D and 2D, and the second in
// 3D. No side is shorter than a halo, so only neighbours overlap.
static const int SHIFTS[2][3][3] = {{{10}, {5, 5}, {5, 4, 4}}, {{11}, {6, 5}, {5, 4, 4}}};

cpu_tiling tiling_make(const points_shape *shape) {
  int64_t complex_bytes = stage_complex_bytes(shape->single);
  bool one_tile = shape->dim == 1 && shape->cells[0] * complex_bytes <= CACHED_BYTES;

  cpu_tiling tiling = {.count = 1, .buffer_cells = 1};
  for (int axis = 0; axis < 3; axis++) {
    tiling.shift[axis] = one_tile ? 30 : SHIFTS[shape->single][shape->dim - 1][axis];
    int64_t side = smaller((int64_t)1 << tiling.shift[axis], shape->cells[axis]);
    int64_t unit = axis == 0 ? ROW_CELLS : 1;
    tiling.halo[axis] =
        axis < shape->dim ? tiling_reach(shape->width, shape->dim, shape->real, axis) - 1 : 0;
    tiling.tiles[axis] = (int32_t)divide_up(shape->cells[axis], side);
    tiling.stride[axis] = (int32_t)tiling.buffer_cells;
    tiling.buffer_cells *= round_up(side, unit) + round_up(tiling.halo[axis], unit);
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
