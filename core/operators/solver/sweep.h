// A sweep applies A, A^H W or A^H W A to a stack, in slices, one stage a step. A is the type 2
// transform on a state's points, after each image has been multiplied by the map of each coil.
// A sweep is a plain value. It borrows what it points to, and its workspace only while it runs.
#ifndef NUFFT_CORE_OPERATORS_SOLVER_SWEEP_H
#define NUFFT_CORE_OPERATORS_SOLVER_SWEEP_H

#include "core/operators/nufft/transform.h"
#include "core/operators/solver/toeplitz.h"

typedef enum sweep_kind { SWEEP_FORWARD, SWEEP_ADJOINT, SWEEP_NORMAL } sweep_kind;

typedef struct sweep {
  // Set by the caller.
  sweep_kind kind;
  const transform *transform;
  nufft_problem problem;    // its `vectors` counts each coil
  int64_t coils;            // 0 if there are no maps; a forward sweep has none
  const void *weights;      // NULL for ones
  const toeplitz *toeplitz; // if not NULL, a normal sweep uses it, and neither points nor weights

  // Set by sweep_plan.
  int64_t steps, workspace_bytes;
  operator_schedule inner; // of the transform or the embedding, whose workspace comes first
  int stages;              // for each slice
  int64_t samples_offset, images_offset;
} sweep;

// Neither the points nor the modes may be empty. Blocks if an FFT must be readied.
int sweep_plan(const backend_call *call, sweep *sweep);

typedef struct sweep_arrays {
  const void *maps, *input;
  void *output, *workspace;
} sweep_arrays;

int sweep_step(const backend_call *call, const sweep *sweep, sweep_arrays arrays, int64_t step);

#endif
