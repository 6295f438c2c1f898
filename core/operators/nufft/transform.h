// The NUFFT operator. bind.c makes its state, execute.c runs it and report.c describes it.
// linop.c offers it to the solver.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_TRANSFORM_H
#define NUFFT_CORE_OPERATORS_NUFFT_TRANSFORM_H

#include "core/engine/cache.h"
#include "core/engine/operator.h"
#include "core/operators/nufft/direct_sum.h"
#include "core/operators/nufft/half_spectrum.h"
#include "core/operators/nufft/planner.h"
#include "core/operators/nufft/ragged.h"

#include <nufft_core.h>

// One caller's points, and the shared plan for their grid. With an empty array on either side,
// there is nothing to transform, and all of this is zero.
typedef struct transform {
  planner_choice choice;
  int axes[3];       // the caller's axis for each of the plan's, which leaves out axes of one mode
  cache_entry *plan; // its value is the back end's spectrum; NULL in spread-only mode
  cache_entry *half_spectrum; // the tables of half_spectrum.h, for real data
  void *outer, *inner;        // the back end's point sets, as in `planned`
  kernel_design spread_only_design;
  direct_sum_points direct_sum;  // in place of the plan and the point sets
  ragged *ragged;                // of a ragged job, even an empty one; in place of the point sets
  struct linop_weights *weights; // the one part that is replaced: see linop/weights.h
} transform;

// False if it is a direct sum, or empty.
static inline bool transform_has_grid(const transform *transform) {
  return transform->outer || (transform->ragged && transform->ragged->resident_offsets);
}

// Readies the points for the problem's direction. May block.
int transform_prepare(const backend_call *call, const transform *transform,
                      const nufft_problem *problem);

// The relative error that the planner predicts.
double transform_error(const transform *transform);

// Cuts a stack into slices of `stages` steps, if each vector takes `bytes_each` of the workspace.
// Readies the plan's FFTs for them, if there is a plan, and gives their scratch size.
int transform_slice(const backend_call *call, const cache_entry *plan, int64_t vectors,
                    int64_t bytes_each, int stages, operator_schedule *schedule,
                    int64_t *scratch_bytes);

// The columns of operator_row.
int transform_bind(const backend_call *call, const job *job, void **state);
void transform_unbind(const backend_call *call, void *state);
int transform_schedule(const backend_call *call, const void *state, const job *job,
                       operator_schedule *schedule);
int transform_step(const backend_call *call, const void *state, const job *job,
                   const operator_schedule *schedule, void *workspace, int64_t step);
void transform_report(const nufft_core_engine *engine, const void *state,
                      nufft_core_report *report);

#endif
