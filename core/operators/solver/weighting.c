#include "core/operators/solver/weighting.h"

#include "core/base/fork_lock.h"
#include "core/operators/solver/common.h"
#include "core/operators/solver/corners.h"
#include "core/operators/solver/faults.h"

#include <stdlib.h>

// Over every state's `weighting`, and every `holders`.
FORK_LOCK(weightings)

weighting *weighting_hold(transform *transform) {
  lock_weightings();
  weighting *held = transform->weighting;
  if (held) held->holders++;
  unlock_weightings();
  return held;
}

void weighting_drop(const backend_call *call, weighting *weighting) {
  if (!weighting) return;
  lock_weightings();
  bool last = --weighting->holders == 0;
  unlock_weightings();
  if (!last) return;
  // Other holders let go as soon as they had enqueued their work.
  if (weighting->published && (weighting->weights || weighting->toeplitz.kernel))
    solver_stages(call)->settle(call);
  call->release(call, weighting->weights, weighting->weight_bytes);
  toeplitz_destroy(call, &weighting->toeplitz);
  free(weighting);
}

int weighting_publish(const backend_call *call, transform *transform, weighting *weighting,
                      bool replacing) {
  int status = call->engine->backend->stream_wait(call);
  if (status) return status;
  struct weighting *replaced = NULL;
  lock_weightings();
  if (replacing || !transform->weighting) {
    replaced = transform->weighting;
    transform->weighting = weighting;
    weighting->holders++;
    weighting->published = true;
  }
  unlock_weightings();
  weighting_drop(call, replaced);
  return NUFFT_OK;
}

sweep weighting_sweep(const weighting *weighting, sweep_kind kind, const transform *transform,
                      const nufft_problem *problem) {
  return (sweep){.kind = kind,
                 .transform = transform,
                 .problem = *problem,
                 .weights = weighting->weights,
                 .toeplitz = weighting->toeplitz.kernel ? &weighting->toeplitz : NULL};
}

static int plan_columns(const backend_call *call, const transform *transform,
                        const nufft_problem *problem, weighing *weighing) {
  const toeplitz *embedding = &weighing->weighting->toeplitz;
  sweep *columns = &weighing->columns;
  *columns = weighting_sweep(weighing->weighting, SWEEP_NORMAL, transform, problem);
  columns->toeplitz = NULL;
  columns->problem.vectors = 1;
  columns->problem.modeord = 0;
  int64_t fill_bytes = 0;
  int64_t bytes = stage_volume(problem->modes) * stage_complex_bytes(problem->single);
  int status = sweep_plan(call, columns);
  if (!status) status = toeplitz_fill_bytes(call, embedding, &fill_bytes);
  weighing->steps += corners_count(&embedding->shape) * (columns->steps + 1);
  weighing->workspace_bytes = larger(columns->workspace_bytes, fill_bytes);
  weighing->impulse_offset = solver_reserve(&weighing->workspace_bytes, bytes);
  weighing->column_offset = solver_reserve(&weighing->workspace_bytes, bytes);
  return status;
}

int weighing_plan(const backend_call *call, const transform *transform,
                  const nufft_problem *problem, bool weighted, weighing *weighing) {
  weighting *made = calloc(1, sizeof *made);
  *weighing = (struct weighing){.weighting = made, .steps = 1};
  if (!made) return error_no_host_memory(call->error);
  made->holders = 1;
  made->toeplitz.sign = problem->sign;
  made->weight_bytes = weighted ? problem->points * stage_complex_bytes(problem->single) / 2 : 0;
  int status = call->allocate(call, made->weight_bytes, &made->weights);
  if (!status) status = toeplitz_create(call, transform, &made->toeplitz);
  return status || !made->toeplitz.kernel ? status
                                          : plan_columns(call, transform, problem, weighing);
}

static int take_weights(const backend_call *call, const weighting *weighting, const job *job) {
  if (!weighting->weights) return NUFFT_OK;
  const backend *backend = call->engine->backend;
  nufft_problem problem = nufft_job_problem(job);
  points_shape shape = {.dim = 1, .single = problem.single, .count = problem.points};
  points_bounds bounds;
  int status =
      backend->copy(call, weighting->weights, solver_data(job, "weights"), weighting->weight_bytes);
  if (!status)
    status = backend->nufft->points_measure(call, &shape, (const void *[3]){weighting->weights},
                                            &bounds);
  if (status || (bounds.fault.index < 0 && bounds.lowest[0] >= 0)) return status;
  return faults_blame(call, job, "weights changed while they were being read");
}

int weighing_step(const backend_call *call, const weighing *weighing, const job *job,
                  void *workspace, int64_t step) {
  if (step == 0) return take_weights(call, weighing->weighting, job);
  const toeplitz *embedding = &weighing->weighting->toeplitz;
  const sweep *columns = &weighing->columns;
  int corner = (int)((step - 1) / (columns->steps + 1));
  int64_t stage = (step - 1) % (columns->steps + 1);
  void *impulse = (char *)workspace + weighing->impulse_offset;
  void *column = (char *)workspace + weighing->column_offset;
  if (stage == columns->steps)
    return toeplitz_add_column(call, embedding, corner, impulse, column, workspace);
  int status = stage == 0 ? corners_impulse(call, &embedding->shape, corner, impulse) : NUFFT_OK;
  return status
             ? status
             : sweep_step(call, columns, (sweep_arrays){NULL, impulse, column, workspace}, stage);
}
