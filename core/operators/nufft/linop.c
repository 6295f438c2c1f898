#include "core/operators/nufft/linop.h"

#include "core/base/integers.h"
#include "core/operators/nufft/density.h"
#include "core/operators/nufft/toeplitz.h"
#include "core/operators/nufft/transform.h"

// A job of the plan's own transform, for one product.
static job product_job(const linop *op, bool adjoint, int64_t vectors) {
  job job;
  job_init_apply(&job, op->job);
  job_set_integer(&job, NUFFT_JOB_VECTORS, vectors);
  job_set_integer(&job, NUFFT_JOB_ADJOINT, adjoint == (job.values[NUFFT_JOB_TYPE].integer == 2));
  job_set_real(&job, NUFFT_JOB_TOL, op->tolerance);
  // Not job_check, which would list the solver's arrays. The parameters have been checked.
  error_record unread;
  job.op->check(&job, &unread);
  return job;
}

static int schedule(const backend_call *call, const linop *op, bool adjoint, int64_t vectors,
                    operator_schedule *schedule) {
  job job = product_job(op, adjoint, vectors);
  int status = transform_schedule(call, op->state, &job, schedule);
  if (schedule->slice == 0) schedule->slice = vectors; // there is nothing to transform
  schedule->steps /= divide_up(vectors, schedule->slice);
  return status;
}

static int forward(const backend_call *call, const linop *op, const operator_schedule *schedule,
                   linop_slice slice, int64_t step) {
  job job = product_job(op, false, slice.vectors);
  job_set_data(&job, "f", slice.input);
  job_set_data(&job, "c", slice.output);
  return transform_step(call, op->state, &job, schedule, slice.workspace, step);
}

static int adjoint(const backend_call *call, const linop *op, const operator_schedule *schedule,
                   linop_slice slice, int64_t step) {
  job job = product_job(op, true, slice.vectors);
  job_set_data(&job, "c", slice.input);
  job_set_data(&job, "f", slice.output);
  return transform_step(call, op->state, &job, schedule, slice.workspace, step);
}

static const linop_methods methods = {.schedule = schedule,
                                      .forward = forward,
                                      .adjoint = adjoint,
                                      .create_normal = toeplitz_create,
                                      .normal_bytes = toeplitz_kernel_bytes,
                                      .start_density = density_start};

void transform_linop(void *state, const job *job, linop *op) {
  transform *transform = state;
  nufft_problem problem = nufft_job_problem(job);
  int64_t modes = stage_volume(problem.modes);
  *op = (linop){.methods = &methods,
                .state = transform,
                .job = job,
                .kept = &transform->weights,
                .single = problem.single,
                .domain = modes,
                .range = problem.points,
                .row_norm = sqrt((double)modes),
                .tolerance = problem.tol,
                .error = transform_error(transform)};
}
