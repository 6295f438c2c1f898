// The weights W on a state's points, with the Toeplitz embedding of A^H W A if that is used. One
// task makes and fills a weighting, and may then publish it in the state. It no longer changes, and
// lasts while the state or any task holds it. Any thread may call these.
#ifndef NUFFT_CORE_OPERATORS_SOLVER_WEIGHTING_H
#define NUFFT_CORE_OPERATORS_SOLVER_WEIGHTING_H

#include "core/operators/solver/job.h"
#include "core/operators/solver/sweep.h"

typedef struct weighting {
  void *weights; // NULL for ones
  int64_t weight_bytes;
  toeplitz toeplitz;
  int holders;
  bool published;
} weighting;

// The state's, which the caller then holds too; NULL if there is none.
weighting *weighting_hold(transform *transform);

// Accepts NULL. The last holder of one that was published waits for the whole device.
void weighting_drop(const backend_call *call, weighting *weighting);

// A sweep with these weights.
sweep weighting_sweep(const weighting *weighting, sweep_kind kind, const transform *transform,
                      const nufft_problem *problem);

// How a new weighting is filled: a step for the weights, then a few for each corner.
typedef struct weighing {
  weighting *weighting;
  sweep columns;
  int64_t steps, workspace_bytes, impulse_offset, column_offset;
} weighing;

// Makes an unfilled weighting, which the caller must drop after an error too. Blocks.
int weighing_plan(const backend_call *call, const transform *transform,
                  const nufft_problem *problem, bool weighted, weighing *weighing);

// The first step checks and copies the weights, and blocks.
int weighing_step(const backend_call *call, const weighing *weighing, const job *job,
                  void *workspace, int64_t step);

// Waits for the steps, and makes the weighting the state's. If `replacing` is false, it gives way
// to one that is there already.
int weighting_publish(const backend_call *call, transform *transform, weighting *weighting,
                      bool replacing);

#endif
