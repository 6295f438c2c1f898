// The NUFFT as the sum that defines it, for jobs so small or sparse that a grid would take longer.
#ifndef NUFFT_CORE_NUFFT_DIRECT_H
#define NUFFT_CORE_NUFFT_DIRECT_H

#include "core/job/nufft_job.h"
#include "core/nufft/stages.h"

// A copy of the coordinates. All zero, it is empty.
typedef struct direct_points {
  direct_shape shape;
  char *memory; // the points' axes, then any targets'
  int64_t bytes;
} direct_points;

direct_shape direct_shape_of(const nufft_parameters *problem);

// `targets` is NULL for types 1 and 2. Only enqueues the copies.
int direct_create(const backend_call *call, const direct_shape *shape, const void *const points[3],
                  const void *const targets[3], direct_points *direct);
void direct_destroy(const backend_call *call, const direct_points *direct);

// Enqueues a whole apply job, whose parameters are `problem`.
int direct_run(const backend_call *call, const direct_points *direct,
               const nufft_parameters *problem, const void *input, void *output);

#endif
