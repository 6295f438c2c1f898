// The NUFFT as the sum that defines it, for jobs so small or sparse that a grid would take longer,
// or not fit.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_DIRECT_SUM_H
#define NUFFT_CORE_OPERATORS_NUFFT_DIRECT_SUM_H

#include "core/engine/operator.h"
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

// For an apply job, whose parameters are `problem`. A step only enqueues its work.
operator_schedule direct_sum_schedule(const backend_call *call, const direct_sum_points *sum,
                                      const nufft_problem *problem);
int direct_sum_step(const backend_call *call, const direct_sum_points *sum,
                    const nufft_problem *problem, const operator_schedule *schedule, int64_t step,
                    const job_array *input, const job_array *output);

#endif
