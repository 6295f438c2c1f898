// The NUFFT's calls of <nufft_core.h>.
#include "core/engine/plan.h"

#include "core/base/sized.h"
#include "core/engine/last_error.h"
#include "core/operators/nufft/job.h"

int nufft_core_plan_create(nufft_core_engine *engine, const nufft_core_spec *given,
                           nufft_core_plan **result) {
  nufft_core_spec spec = {0};
  int status = plan_check_creation(engine, result);
  if (!status) status = sized_read(&spec, sizeof spec, given, "spec", last_error());
  if (status) return status;
  nufft_problem problem = {.type = spec.type,
                           .dim = spec.dim,
                           .single = spec.single != 0,
                           .tol = spec.tol,
                           .modes = {spec.modes[0], spec.modes[1], spec.modes[2]},
                           .vectors = spec.vectors,
                           .sign = spec.sign,
                           .modeord = spec.modeord,
                           .real = spec.real != 0};
  job job;
  int checked = nufft_job_make(&job, NUFFT_APPLY, &problem, last_error());
  if (is_error(checked)) return checked;
  status = plan_create(engine, &job, spec.caller_workspace != 0, result);
  if (!status) (*result)->adjoint = spec.adjoint != 0;
  return status ? status : checked;
}

static int check_nufft(const nufft_core_plan *plan, bool with_points) {
  int status = plan_check(plan, with_points);
  if (status || plan->job.op == &nufft_job_operator) return status;
  return error_raise(last_error(), NUFFT_ERROR_ARGUMENT,
                     "this call is for a NUFFT, but the plan is for a regular grid");
}

int nufft_core_plan_set_points(nufft_core_plan *plan, int64_t points, const void *x, const void *y,
                               const void *z, int64_t targets, const void *s, const void *t,
                               const void *u) {
  int status = check_nufft(plan, false);
  if (status) return status;
  plan_unbind(plan);
  job_set_integer(&plan->job, NUFFT_JOB_POINTS, points);
  job_set_integer(&plan->job, NUFFT_JOB_TARGETS, targets);
  status = plan_check_job(&plan->job);
  if (is_error(status)) return status;
  job binding = plan->job;
  binding.verb = NUFFT_BIND;
  job_set_integer(&binding, NUFFT_JOB_ADJOINT, plan->adjoint);
  plan_check_job(&binding);
  const void *const coordinates[6] = {x, y, z, s, t, u};
  for (int i = 0; i < 6; i++) job_set_data(&binding, nufft_coordinate_names[i], coordinates[i]);
  status = plan_check_arrays(plan, &binding);
  return status ? status : plan_bind(plan, &binding);
}

static int execute(nufft_core_plan *plan, void *c, void *f, bool adjoint) {
  int status = check_nufft(plan, true);
  if (status) return status;
  job_builder built;
  builder_start(&built, NULL, NUFFT_APPLY);
  builder_add(&built, nufft_integer("adjoint", adjoint));
  if (job_actor(&plan->job) != plan->job.op) builder_add(&built, nufft_text("action", "transform"));
  builder_add_data(&built, "c", c);
  builder_add_data(&built, "f", f);
  return nufft_core_call(plan->engine, &built.job, &plan, plan->stream);
}

int nufft_core_plan_execute(nufft_core_plan *plan, void *c, void *f) {
  return execute(plan, c, f, false);
}

int nufft_core_plan_execute_adjoint(nufft_core_plan *plan, void *c, void *f) {
  return execute(plan, c, f, true);
}
