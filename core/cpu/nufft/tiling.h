// Cuts a grid into tiles. A point belongs to the tile that holds its kernel's first cell, and meets
// the grid through a buffer that covers the tile and the cells past it that a kernel can reach.
// Plain values and pure functions.
#ifndef NUFFT_CORE_CPU_NUFFT_TILING_H
#define NUFFT_CORE_CPU_NUFFT_TILING_H

#include "core/cpu/runtime/device.h"
#include "core/operators/nufft/stages.h"

enum {
  TILING_COLOURS = 27,
  TILING_SIDE_3D = 32,   // the most
  TILING_PENCIL_ROWS = 4 // the most starts along y in one of pencils.h's pencils
};

typedef struct cpu_tiling {
  int shift[3];     // a tile is 2^shift cells long, unless the grid ends first
  int32_t tiles[3]; // along each axis
  int vector_cells;
  int32_t halo[3];
  int32_t stride[3]; // of the buffer, in cells; rows are whole vectors
  int64_t count, buffer_cells;
  int64_t group; // the most vectors of a stack that share one evaluation of the weights
} cpu_tiling;

// The cells that a tile's points can reach, before wrapping.
typedef struct tile_box {
  int64_t origin[3], extent[3];
} tile_box;

// The most cells of the grid that a kernel covers along an axis.
static inline __attribute__((always_inline)) int tiling_reach(int width, int dim, bool packed,
                                                              int axis) {
  return packed && axis == dim - 1 ? width / 2 + 1 : width;
}

cpu_tiling tiling_make(const cpu_device *device, const points_shape *shape);
// The cells that the loops touch along an axis of a tile with this side, some with weights of zero.
int64_t tiling_read_cells(const cpu_tiling *tiling, const points_shape *shape, int axis,
                          int64_t side);
tile_box tiling_box(const cpu_tiling *tiling, const int64_t cells[3], int64_t tile);

// Below this many points, it is quicker to move each one's cells than a whole tile's.
int64_t tiling_sparse_points(const cpu_tiling *tiling);

// The points that are sorted together. Each such segment visits the whole grid, so it needs enough
// to pay for that.
int64_t tiling_segment_points(const cpu_tiling *tiling, const points_shape *shape);

// Long enough that clearing a buffer and adding it to the grid is a small part of the work.
int64_t tiling_chunk_points(const cpu_tiling *tiling, const points_shape *shape);

// The boxes of two tiles of one colour share no cell.
int tiling_colour(const cpu_tiling *tiling, const int64_t cells[3], int64_t tile);

#endif
