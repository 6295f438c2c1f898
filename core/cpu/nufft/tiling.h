// Cuts a grid into tiles. A point belongs to the tile that holds its kernel's first cell, and meets
// the grid through a buffer that covers the tile and the cells past it that a kernel can reach.
// Plain values and pure functions.
#ifndef NUFFT_CORE_CPU_NUFFT_TILING_H
#define NUFFT_CORE_CPU_NUFFT_TILING_H

#include "core/operators/nufft/stages.h"

enum { TILING_COLOURS = 27 };

typedef struct cpu_tiling {
  int shift[3];     // a tile is 2^shift cells long, unless the grid ends first
  int32_t tiles[3]; // along each axis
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

cpu_tiling tiling_make(const points_shape *shape);
tile_box tiling_box(const cpu_tiling *tiling, const int64_t cells[3], int64_t tile);

// The boxes of two tiles of one colour share no cell.
int tiling_colour(const cpu_tiling *tiling, const int64_t cells[3], int64_t tile);

#endif
