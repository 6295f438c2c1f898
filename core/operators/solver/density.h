// Density compensation, by the iteration of Pipe and Menon: each weight is divided by the weighted
// density at its point. The density is smoothed by |A A^H|^2 / modes, a squared periodic sinc. That
// kernel is nowhere negative, its fixed point brings A^H W A nearest to the identity in the
// Frobenius norm, and it owes nothing to the plan's grid, so every device gives the same weights.
#ifndef NUFFT_CORE_OPERATORS_SOLVER_DENSITY_H
#define NUFFT_CORE_OPERATORS_SOLVER_DENSITY_H

#include "core/operators/solver/sweep.h"

typedef struct density {
  spectrum_shape shape; // of the modes
  sweep adjoint, forward;
  int64_t steps, workspace_bytes;
  int64_t modes_offset, wave_offset, samples_offset, sums_offset;
} density;

// As for sweep_plan.
int density_plan(const backend_call *call, const transform *transform, const nufft_problem *problem,
                 int64_t iterations, density *density);

// Does not wait.
int density_step(const backend_call *call, const density *density, void *weights, void *workspace,
                 int64_t step);

#endif
