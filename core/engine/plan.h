// What all the plans of <nufft_core.h> share: an operator's state with its stream and workspace,
// run without a task so that executing allocates nothing. Errors go to last_error().
#ifndef NUFFT_CORE_ENGINE_PLAN_H
#define NUFFT_CORE_ENGINE_PLAN_H

#include "core/engine/context.h"
#include "core/engine/operator.h"

struct nufft_core_plan {
  nufft_engine *engine;
  void *stream;
  job job;     // a checked run or apply job, which the schedule is for
  void *state; // NULL until bound
  operator_schedule schedule;
  bool caller_workspace;
  bool adjoint; // a NUFFT's is readied with its points
  void *workspace;
  int64_t workspace_bytes;
};

// Refuses a NULL argument, and else sets `*result` to NULL.
int plan_check_creation(const nufft_engine *engine, nufft_core_plan **result);

// job_check, for a plan's job. Its arrays are then the operator's own, which the schedule is for,
// even if it holds the solver's parameters for apply jobs to inherit.
int plan_check_job(job *job);

// An unbound plan for a job like this one.
int plan_create(nufft_engine *engine, const job *job, bool caller_workspace,
                nufft_core_plan **result);

int plan_check(const nufft_core_plan *plan, bool bound);

// Refuses arrays that are missing or misaligned.
int plan_check_arrays(const nufft_core_plan *plan, const job *job);

// Makes a state from `binding`, in place of any other, and a workspace for the plan's job. Blocks.
int plan_bind(nufft_core_plan *plan, const job *binding);
void plan_unbind(nufft_core_plan *plan);

// Checks the arrays and the workspace, and enqueues every step.
int plan_run(nufft_core_plan *plan, const job *job);

#endif
