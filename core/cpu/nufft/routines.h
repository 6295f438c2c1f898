// The inner loops, which generic/ provides for each precision and instruction set.
#ifndef NUFFT_CORE_CPU_NUFFT_ROUTINES_H
#define NUFFT_CORE_CPU_NUFFT_ROUTINES_H

#include "core/cpu/runtime/device.h"
#include "core/operators/nufft/stages.h"

struct chunk_work;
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

  // Into the work's buffers; `commit` then adds one buffer to a grid. `carry` may be NULL.
  void (*spread)(const struct chunk_work *work);
  void (*commit)(const struct chunk_work *work, int vector, void *carry);
  void (*interpolate)(const struct chunk_work *work);

  void (*fft_block)(const struct fft_pass *pass, int64_t block, void *buffer);
  // 1 / T(k) for begin <= k < end.
  void (*deconvolve)(const kernel_series *transform, int64_t cells, int64_t begin, int64_t end,
                     void *deconvolution);
} cpu_routines;

extern const cpu_routines cpu_routines_float_baseline, cpu_routines_double_baseline;
extern const cpu_routines cpu_routines_float_avx2, cpu_routines_double_avx2;

static inline const cpu_routines *cpu_routines_of(const cpu_device *device, bool single) {
#ifdef __x86_64__
  if (device->avx2) return single ? &cpu_routines_float_avx2 : &cpu_routines_double_avx2;
#endif
  (void)device;
  return single ? &cpu_routines_float_baseline : &cpu_routines_double_baseline;
}

#endif
