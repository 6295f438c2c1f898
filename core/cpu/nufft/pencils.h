// A 3D tile's points are grouped in pencils: a few cells along x and y, and the whole tile along z.
// A pencil's kernels all lie within one small rectangle of each plane, which fits the registers. So
// a plane's cells are loaded and stored once for all the points that reach it. Pure functions.
#ifndef NUFFT_CORE_CPU_NUFFT_PENCILS_H
#define NUFFT_CORE_CPU_NUFFT_PENCILS_H

#include "core/cpu/nufft/tiling.h"

typedef struct pencil_shape {
  uint8_t starts[2]; // the cells along x and y where its kernels may start
  uint8_t vectors;   // in a row of the rectangle
} pencil_shape;

// What a record's `start` says once its chunk is sorted.
typedef struct pencil_point {
  uint32_t corner; // the rectangle's first cell in a plane, which also names the pencil
  uint32_t x, y;   // where the kernel starts in the rectangle
  uint32_t plane;
} pencil_point;

static inline pencil_point pencil_decode(uint32_t start) {
  return (pencil_point){start >> 16 & 0x7fff, start >> 11 & 31, start >> 8 & 7, start & 255};
}

// The quickest shape for this many points to a cell, and its nanoseconds a point.
pencil_shape pencils_choose(const points_shape *shape, const cpu_tiling *tiling, double density,
                            double *nanoseconds);

// The most pencils whose rectangles share a cell.
int64_t pencils_overlapping(pencil_shape pencil, int width);

// Orders records by pencil and then by plane, and rewrites their `start`.
int64_t pencils_sort_bytes(const cpu_tiling *tiling, int64_t count, int64_t record_bytes);
void pencils_sort(const cpu_tiling *tiling, pencil_shape pencil, char *records, int64_t count,
                  int64_t record_bytes, void *scratch);

#endif
