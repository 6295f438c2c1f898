// The NUFFT as the sum that defines it, for jobs so small or sparse that a grid would take longer.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_DIRECT_SUM_H
#define NUFFT_CORE_OPERATORS_NUFFT_DIRECT_SUM_H

#include "core/operators/nufft/job.h"
#include "core/operators/nufft/stages.h"

// A copy of the coordinates. All zero, it is empty.
typedef struct direct_sum_points {
  direct_sum_shape shape;
  char *memory; // the points' axes, then any targets'
  int64_t bytes;
} direct_sum_points;

direct_sum_shape direct_sum_shape_of(const nufft_problem *problem);

// `targets` is NULL for types 1 and 2. Only enqueues the copies.
int direct_sum_create(const backend_call *call, const direct_sum_shape *shape,
                      const void *const points[3], const void *const targets[3],
                      direct_sum_points *sum);
void direct_sum_destroy(const backend_call *call, const direct_sum_points *sum);

// Enqueues a whole apply job, whose parameters are `problem`.
int direct_sum_run(const backend_call *call, const direct_sum_points *sum,
                   const nufft_problem *problem, const void *input, void *output);

#endif
