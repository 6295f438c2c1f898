// A loop has two parts, which share its workspace: filling a weighting, if the state's will not do,
// and then the action itself.
#include "core/operators/solver/loop.h"

#include "core/operators/solver/common.h"
#include "core/operators/solver/conjugate.h"
#include "core/operators/solver/density.h"

#include <stdlib.h>

typedef struct solver_loop {
  operator_loop loop;
  transform *transform;
  solver_parameters parameters;
  bool empty; // there are no points or no modes
  weighting *weighting;
  weighing weighing; // with no steps, if the weighting is the state's
  int64_t position;  // through the steps of both parts
  int64_t steps;     // the action's, unless it is a solve
  sweep normal;
  density density;
  conjugate conjugate;
} solver_loop;

// Whether a weighting that the job makes goes into the state. A solve keeps its own to itself.
static bool publishes(const solver_parameters *parameters) {
  solver_action action = parameters->action;
  return action == SOLVER_WEIGH || action == SOLVER_NORMAL ||
         (action == SOLVER_SOLVE && !parameters->weighted);
}

int64_t solver_kept_bytes(const nufft_core_engine *engine, const void *state, const job *job) {
  solver_parameters parameters = solver_job_parameters(job);
  if (!publishes(&parameters)) return 0;
  const job_array *weights = job_find_array((struct job *)job, "weights");
  return (weights ? weights->bytes : 0) + toeplitz_kernel_bytes(engine, state);
}

static int weigh(const backend_call *call, solver_loop *own, const job *job, void *workspace) {
  int status = weighing_step(call, &own->weighing, job, workspace, own->position);
  if (status || own->position < own->weighing.steps - 1 || !publishes(&own->parameters))
    return status;
  return weighting_publish(call, own->transform, own->weighting,
                           own->parameters.action == SOLVER_WEIGH);
}

// Zeros are every action's answer, and report a solve that converged at once.
static int clear_outputs(const backend_call *call, const job *job) {
  int status = NUFFT_OK;
  for (const job_array *array = job->arrays; array < job->arrays + job->array_count; array++)
    if (array->output && array->bytes > 0 && !status)
      status = call->engine->backend->clear(call, array->data, array->bytes);
  return status;
}

static int act(const backend_call *call, solver_loop *own, const job *job, void *workspace) {
  int64_t step = own->position - own->weighing.steps;
  if (own->empty) return clear_outputs(call, job);
  if (own->parameters.action == SOLVER_SOLVE)
    return conjugate_step(call, &own->conjugate, job, workspace);
  if (own->parameters.action == SOLVER_DENSITY)
    return density_step(call, &own->density, solver_data(job, "weights"), workspace, step);
  sweep_arrays arrays = {NULL, solver_data(job, "f"), solver_data(job, "g"), workspace};
  return sweep_step(call, &own->normal, arrays, step);
}

static int step(const backend_call *call, operator_loop *loop, const job *job, void *workspace) {
  solver_loop *own = (solver_loop *)loop;
  int status = (own->position < own->weighing.steps ? weigh : act)(call, own, job, workspace);
  own->position++;
  bool solving = own->parameters.action == SOLVER_SOLVE && !own->empty;
  int64_t steps = own->weighing.steps + own->steps;
  loop->done = solving ? own->conjugate.done : own->position == steps;
  loop->progress = solving ? own->conjugate.progress : (double)own->position / (double)steps;
  return status;
}

static void destroy(const backend_call *call, operator_loop *loop) {
  solver_loop *own = (solver_loop *)loop;
  conjugate_destroy(&own->conjugate);
  weighting_drop(call, own->weighting);
  free(own);
}

static int find_weighting(const backend_call *call, solver_loop *own,
                          const nufft_problem *problem) {
  const solver_parameters *parameters = &own->parameters;
  if (parameters->action == SOLVER_DENSITY) return NUFFT_OK;
  if (parameters->action != SOLVER_WEIGH && !parameters->weighted)
    own->weighting = weighting_hold(own->transform);
  if (own->weighting) return NUFFT_OK;
  int status = weighing_plan(call, own->transform, problem, parameters->weighted, &own->weighing);
  own->weighting = own->weighing.weighting;
  return status;
}

static int plan_action(const backend_call *call, solver_loop *own, const job *job,
                       const nufft_problem *problem, int64_t *workspace_bytes) {
  solver_action action = own->parameters.action;
  int status = NUFFT_OK;
  if (own->empty) {
    own->steps = 1;
  } else if (action == SOLVER_SOLVE) {
    status = conjugate_plan(call, own->transform, job, own->weighting, &own->conjugate);
    *workspace_bytes = own->conjugate.workspace_bytes;
  } else if (action == SOLVER_DENSITY) {
    status = density_plan(call, own->transform, problem, own->parameters.iterations, &own->density);
    own->steps = own->density.steps;
    *workspace_bytes = own->density.workspace_bytes;
  } else if (action == SOLVER_NORMAL) {
    own->normal = weighting_sweep(own->weighting, SWEEP_NORMAL, own->transform, problem);
    status = sweep_plan(call, &own->normal);
    own->steps = own->normal.steps;
    *workspace_bytes = own->normal.workspace_bytes;
  }
  return status;
}

int solver_start_loop(const backend_call *call, void *state, const job *job, operator_loop **loop) {
  if (job_actor(job) != &solver_job_operator) return NUFFT_OK;
  solver_loop *own = malloc(sizeof *own);
  if (!own) return error_no_host_memory(call->error);
  nufft_problem problem = nufft_job_problem(job);
  *own = (solver_loop){.loop = {.step = step, .destroy = destroy},
                       .transform = state,
                       .parameters = solver_job_parameters(job),
                       .empty = problem.points == 0 || stage_volume(problem.modes) == 0};
  *loop = &own->loop;
  int64_t action_bytes = 0;
  int status = find_weighting(call, own, &problem);
  if (!status) status = plan_action(call, own, job, &problem, &action_bytes);
  own->loop.workspace_bytes = larger(own->weighing.workspace_bytes, action_bytes);
  return status;
}
