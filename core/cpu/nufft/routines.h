// The inner loops, which generic/ provides for each precision and instruction set.
#ifndef NUFFT_CORE_CPU_NUFFT_ROUTINES_H
#define NUFFT_CORE_CPU_NUFFT_ROUTINES_H

#include "core/cpu/runtime/device.h"
#include "core/operators/nufft/stages.h"

struct chunk_work;
struct cpu_chunk;
struct cpu_points;
struct direct_sum_work;
struct fft_pass;
struct point_run;

typedef struct cpu_routines {
  // Widens [lowest, highest] to hold the coordinates. False if one of them fails fabs(x) <= limit.
  bool (*bound)(const void *coordinates, int64_t begin, int64_t end, double limit, double *lowest,
                double *highest);
  // Adds one to each point's tile. False if a coordinate is invalid.
  bool (*count)(const struct point_run *run);
  // Writes each point's record at its tile's cursor, and advances that. False as for `count`.
  bool (*scatter)(const struct point_run *run);
  // The most kernels that cover one cell, in 1D or 2D. `counts` has two for each cell of a buffer.
  int32_t (*most_additions)(const struct cpu_points *points, const struct cpu_chunk *chunk,
                            int32_t *counts);

  // Into the work's buffers; `commit` then adds one buffer to a grid. `carry` may be NULL.
  void (*spread)(const struct chunk_work *work);
  void (*commit)(const struct chunk_work *work, int vector, void *carry);
  void (*interpolate)(const struct chunk_work *work);

  void (*direct_sum)(const struct direct_sum_work *work);

  void (*fft_block)(const struct fft_pass *pass, int64_t block, void *buffer);
  // 1 / T(k) for begin <= k < end, into entries k and -k.
  void (*deconvolve)(const kernel_series *transform, int64_t cells, int64_t begin, int64_t end,
                     void *deconvolution);
} cpu_routines;

const cpu_routines *cpu_routines_of(const cpu_device *device, bool single);

#endif
