// Type 3 as a direct sum. The functions are those of nufft_stages.
#ifndef NUFFT_CORE_CPU_NUFFT_DIRECT_SUM_H
#define NUFFT_CORE_CPU_NUFFT_DIRECT_SUM_H

#include "core/operators/nufft/stages.h"

// The most outputs that share one reading of the inputs.
enum { DIRECT_SUM_OUTPUTS = 16 };

// Some neighbouring outputs of one vector.
typedef struct direct_sum_work {
  int dim, sign;
  direct_sum_side inputs, outputs;
  const void *input;
  void *output;
  int64_t begin, end;
} direct_sum_work;

double cpu_direct_sum_cost(const void *device, const direct_sum_shape *shape, int64_t vectors);
int cpu_run_direct_sum(const backend_call *call, const direct_sum_shape *shape,
                       const direct_sum_arguments *arguments);

#endif
