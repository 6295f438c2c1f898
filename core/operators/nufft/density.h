// Density compensation, by the iteration of Pipe and Menon: each weight is divided by the weighted
// density at its point. The density is smoothed by |A A^H|^2 / modes, a squared periodic sinc. That
// kernel is nowhere negative, its fixed point brings A^H W A nearest to the identity in the
// Frobenius norm, and it owes nothing to the plan's grid, so every device gives the same weights.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_DENSITY_H
#define NUFFT_CORE_OPERATORS_NUFFT_DENSITY_H

#include "core/operators/linop/linop.h"

// The NUFFT's `start_density`. Its steps do not wait.
int density_start(const backend_call *call, const linop *op, int64_t iterations,
                  const job_array *weights, operator_stepper **stepper);

#endif
