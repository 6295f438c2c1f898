// The calls of <nufft_core.h> for regular grids.
#include "core/engine/plan.h"

#include "core/engine/last_error.h"
#include "core/job/read.h"
#include "core/job/strides.h"
#include "core/operators/grid/spec.h"

int nufft_core_plan_create_grid(nufft_core_engine *engine, const nufft_grid_spec *spec,
                                unsigned flags, nufft_core_plan **result) {
  job_builder built;
  nufft_grid_spec copy;
  job job;
  int status = plan_check_creation(engine, result);
  if (!status && flags & ~(unsigned)(NUFFT_CORE_IN_PLACE | NUFFT_CORE_CALLER_WORKSPACE))
    status = error_refuse(last_error(), NUFFT_ERROR_ARGUMENT, "flags",
                          "is %u, which has unknown bits", flags);
  if (!status) status = grid_spec_build(&built, &copy, spec, NULL, NULL, last_error());
  if (!status) status = job_read(&built.job, NULL, &job, last_error());
  if (!status && flags & NUFFT_CORE_IN_PLACE) status = job_allow_in_place(&job, last_error());
  if (!status) status = plan_create(engine, &job, flags & NUFFT_CORE_CALLER_WORKSPACE, result);
  if (status) return status;
  status = plan_bind(*result, &job);
  if (status) {
    nufft_core_plan_destroy(*result);
    *result = NULL;
  }
  return status;
}

int nufft_core_plan_transform(nufft_core_plan *plan, const void *input, void *output) {
  int status = plan_check(plan, true);
  if (status) return status;
  if (input && input == output && !plan->job.in_place)
    return error_raise(
        last_error(), NUFFT_ERROR_ARGUMENT,
        "input and output overlap, but the plan was made without NUFFT_CORE_IN_PLACE");
  job_set_data(&plan->job, job_input(&plan->job)->name, input);
  job_set_data(&plan->job, job_output(&plan->job)->name, output);
  return plan_run(plan, &plan->job);
}
