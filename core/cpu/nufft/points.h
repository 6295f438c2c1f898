// A point set: records sorted by tile, and cut into chunks. It owns its memory, does not change
// once made, and may serve several threads at once. The functions are those of nufft_stages.
#ifndef NUFFT_CORE_CPU_NUFFT_POINTS_H
#define NUFFT_CORE_CPU_NUFFT_POINTS_H

#include "core/cpu/nufft/pencils.h"
#include "core/cpu/nufft/routines.h"

// In memory, reals follow: the kernel's offset u on each axis, then any complex factor.
typedef struct point_record {
  uint32_t index; // in the caller's arrays
  // The kernel's first cell in the tile's buffer, or in 3D a pencil_point. On a packed grid, the
  // top bit says that it starts in that cell's second part.
  uint32_t start;
} point_record;

static inline uint32_t record_cell(point_record record) { return record.start & INT32_MAX; }

static inline uint32_t record_cell_3d(point_record record, int32_t row_stride,
                                      int32_t plane_stride) {
  pencil_point at = pencil_decode(record.start);
  return at.corner + at.x + at.y * row_stride + at.plane * plane_stride;
}

static inline int record_odd(point_record record) { return (int)(record.start >> 31); }

// Consecutive records of one tile: the unit of work.
typedef struct cpu_chunk {
  int64_t phase; // chunks are in order of phase, and those of one phase share no cell
  int64_t tile;
  int32_t begin, count;
  int32_t after;       // the number of chunks in earlier phases
  int32_t carry;       // which buffer holds the tile's rounding errors between chunks, or -1
  bool crowded;        // a cell takes more additions than plain sums allow
  bool sparse;         // its kernels cover little of the tile
  pencil_shape pencil; // in 3D
} cpu_chunk;

typedef struct cpu_points {
  points_layout layout;
  const cpu_routines *routines;
  cpu_tiling tiling;
  bool factored, crowded;
  int threads;
  double vector_seconds; // predicted, on one of them
  int64_t record_bytes;
  char *records; // and a block of zeros, so that a loop may look ahead
  cpu_chunk *chunks;
  int64_t chunk_count, chunk_capacity, carries;
} cpu_points;

// Consecutive points of the caller's, and one cursor per tile.
typedef struct point_run {
  const cpu_points *points;
  const void *const *coordinates;
  int64_t begin, end;
  int32_t *cursors;
} point_run;

// Weights are evaluated for a block of points at a time. A stack shares those of several blocks.
enum {
  BLOCK_POINTS = 64,
  BLOCK_REALS = BLOCK_POINTS * (3 * KERNEL_MAX_WIDTH + 2 * TILING_PENCIL_ROWS + 24)
};

// One chunk and a group of vectors.
typedef struct chunk_work {
  const cpu_points *points;
  const cpu_chunk *chunk;
  tile_box box;
  int vectors, blocks;
  bool conjugate;
  void *grid, *values; // of the group's first vector
  value_scales scales; // likewise
  void *weights;       // room for `blocks` blocks
  void *buffers;       // one per vector; twice that if the points are crowded
} chunk_work;

int cpu_points_measure(const backend_call *call, const points_shape *shape,
                       const void *const coordinates[3], points_bounds *bounds);
int cpu_points_create(const backend_call *call, const points_layout *layout,
                      const void *const coordinates[3], void **created, points_fault *fault);
void cpu_points_destroy(const backend_call *call, void *handle);
const char *cpu_points_method(const void *handle);
int64_t cpu_points_scratch(const void *handle, int64_t vectors);
int cpu_spread(const backend_call *call, const void *handle, const stage_arguments *arguments);
int cpu_interpolate(const backend_call *call, const void *handle, const stage_arguments *arguments);

#endif
