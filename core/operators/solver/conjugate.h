// Conjugate gradients on (A^H W A + tikhonov I) f = A^H W c, from f = 0. The images of a stack are
// separate problems that share their sweeps. The vectors stay on the device, and the few scalars of
// each iteration go through the host, so that its last step blocks. For one task's use.
#ifndef NUFFT_CORE_OPERATORS_SOLVER_CONJUGATE_H
#define NUFFT_CORE_OPERATORS_SOLVER_CONJUGATE_H

#include "core/operators/solver/job.h"
#include "core/operators/solver/weighting.h"

typedef struct conjugate {
  solver_parameters parameters;
  sweep adjoint, normal;
  int64_t images, modes;
  int64_t workspace_bytes, vector_offsets[3], scalars_offset;
  struct descent *descents; // one for each image
  double *scalars;          // on their way to or from the device

  bool started, done;
  int64_t stage, iterations;
  double progress;
} conjugate;

// As for sweep_plan. `solver` starts zeroed, and must be destroyed after an error too.
int conjugate_plan(const backend_call *call, const transform *transform, const job *job,
                   const weighting *weighting, conjugate *solver);
void conjugate_destroy(const conjugate *solver);

// The step that sets `done` writes the job's report.
int conjugate_step(const backend_call *call, conjugate *solver, const job *job, void *workspace);

#endif
