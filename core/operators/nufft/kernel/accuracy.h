// Predicts a transform's error from its kernels' measured figures, for the worst point layout.
// docs/accuracy.md states the promise that these estimates keep.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_KERNEL_ACCURACY_H
#define NUFFT_CORE_OPERATORS_NUFFT_KERNEL_ACCURACY_H

#include "core/operators/nufft/job.h"
#include "core/operators/nufft/kernel/design.h"

typedef struct accuracy {
  bool met;
  bool rounding_bound;  // rounding alone is too large, so a wider kernel cannot help
  double error;         // relative, root mean square
  double max_additions; // see points_shape
} accuracy;

// Types 1 and 2.
accuracy accuracy_of_modes(const nufft_problem *problem, const kernel_design *design);

// Type 3. With no `targets` kernel, says whether the sources' kernel leaves room for one.
accuracy accuracy_of_pair(const nufft_problem *problem, const kernel_design *sources,
                          const kernel_design *targets);

#endif
