// The plans of <nufft_core.h>: a transform with its stream and workspace, run without a task so
// that executing allocates nothing.
#include "core/context.h"
#include "core/job/sized.h"
#include "core/last_error.h"
#include "core/nufft/transform.h"

#include <stdlib.h>

struct nufft_core_plan {
  nufft_engine *engine;
  void *stream;
  nufft_parameters problem;
  void *transform; // NULL without points
  operator_schedule schedule;
  bool caller_workspace;
  void *workspace;
  int64_t workspace_bytes;
};

static int check_plan(const nufft_core_plan *plan, bool with_points) {
  if (!plan) return job_fail(last_error(), NUFFT_ERROR_ARGUMENT, "plan is NULL");
  if (with_points && !plan->transform)
    return job_fail(last_error(), NUFFT_ERROR_STATE,
                    "the plan has no points: nufft_core_plan_set_points must succeed first");
  return NUFFT_OK;
}

static int check_alignment(const char *name, const void *memory, int64_t alignment) {
  if ((uintptr_t)memory % (uintptr_t)alignment == 0) return NUFFT_OK;
  return job_fail(last_error(), NUFFT_ERROR_ARGUMENT,
                  "%s is at %p, but must be aligned to %d bytes", name, memory, (int)alignment);
}

static int check_arrays(const nufft_core_plan *plan, const job *job) {
  int status = job_check_data(job, last_error());
  for (int i = 0; i < job->array_count && !status && !plan->engine->backend->host_memory; i++)
    status = check_alignment(job->arrays[i].name, job->arrays[i].data,
                             job_element_bytes(job->arrays[i].element));
  return status;
}

static void drop_own_workspace(const backend_call *call, nufft_core_plan *plan) {
  if (plan->caller_workspace) return;
  call->release(call, plan->workspace, plan->workspace_bytes);
  plan->workspace = NULL;
  plan->workspace_bytes = 0;
}

static int make_own_workspace(const backend_call *call, nufft_core_plan *plan) {
  if (plan->caller_workspace || !plan->transform) return NUFFT_OK;
  int status = call->allocate(call, plan->schedule.workspace_bytes, &plan->workspace);
  if (!status) plan->workspace_bytes = plan->schedule.workspace_bytes;
  return status;
}

static void drop_points(const backend_call *call, nufft_core_plan *plan) {
  drop_own_workspace(call, plan);
  if (plan->transform) transform_unbind(call, plan->transform);
  plan->transform = NULL;
}

int nufft_core_plan_create(nufft_core_engine *engine, const nufft_core_spec *given,
                           nufft_core_plan **result) {
  if (!engine || !result)
    return job_fail(last_error(), NUFFT_ERROR_ARGUMENT, "%s is NULL", engine ? "plan" : "engine");
  *result = NULL;
  nufft_core_spec spec = {0};
  int status = job_read_sized(&spec, sizeof spec, given, "spec", last_error());
  if (status) return status;
  nufft_parameters problem = {.type = spec.type,
                              .dim = spec.dim,
                              .single = spec.single != 0,
                              .tol = spec.tol,
                              .modes = {spec.modes[0], spec.modes[1], spec.modes[2]},
                              .vectors = spec.vectors,
                              .sign = spec.sign,
                              .modeord = spec.modeord};
  job job;
  status = nufft_job_make(&job, JOB_BIND, &problem, last_error());
  if (job_failed(status)) return status;
  *result = malloc(sizeof **result);
  if (!*result) return job_no_host_memory(last_error());
  **result = (nufft_core_plan){
      .engine = engine, .problem = problem, .caller_workspace = spec.caller_workspace != 0};
  return status;
}

void nufft_core_plan_destroy(nufft_core_plan *plan) {
  if (!plan) return;
  context context;
  drop_points(context_enter(&context, plan->engine, plan->stream, NULL), plan);
  context_leave(&context);
  free(plan);
}

int nufft_core_plan_set_stream(nufft_core_plan *plan, void *stream) {
  int status = check_plan(plan, false);
  if (!status) plan->stream = stream;
  return status;
}

static int bind_points(const backend_call *call, nufft_core_plan *plan,
                       const void *const coordinates[6]) {
  job job;
  int status = nufft_job_make(&job, JOB_BIND, &plan->problem, call->error);
  if (job_failed(status)) return status;
  nufft_job_set_points(&job, coordinates);
  status = check_arrays(plan, &job);
  if (!status) status = transform_bind(call, &job, &plan->transform);
  if (!status) status = transform_schedule(call, plan->transform, &job, &plan->schedule);
  if (!status) status = make_own_workspace(call, plan);
  // The workspace is then usable on any stream, such as one that captures a graph.
  return status ? status : plan->engine->backend->stream_wait(call);
}

int nufft_core_plan_set_points(nufft_core_plan *plan, int64_t points, const void *x, const void *y,
                               const void *z, int64_t targets, const void *s, const void *t,
                               const void *u) {
  int status = check_plan(plan, false);
  if (status) return status;
  context context;
  const backend_call *call = context_enter(&context, plan->engine, plan->stream, last_error());
  drop_points(call, plan);
  plan->problem.points = points;
  plan->problem.targets = targets;
  status = bind_points(call, plan, (const void *const[6]){x, y, z, s, t, u});
  if (status) drop_points(call, plan);
  context_leave(&context);
  return status;
}

int nufft_core_plan_workspace_size(const nufft_core_plan *plan, int64_t *bytes) {
  if (!bytes) return job_fail(last_error(), NUFFT_ERROR_ARGUMENT, "bytes is NULL");
  int status = check_plan(plan, true);
  if (!status) *bytes = plan->schedule.workspace_bytes;
  return status;
}

static int check_workspace(const nufft_core_plan *plan, int64_t bytes, int code) {
  int64_t needed = plan->transform ? plan->schedule.workspace_bytes : 0;
  if (bytes >= needed) return NUFFT_OK;
  return job_fail(last_error(), code, "the workspace has %lld bytes, but these points need %lld",
                  (long long)bytes, (long long)needed);
}

int nufft_core_plan_set_workspace(nufft_core_plan *plan, void *memory, int64_t bytes) {
  int status = check_plan(plan, false);
  if (!status) status = check_alignment("the workspace", memory, BACKEND_ALIGNMENT);
  if (!status && memory) status = check_workspace(plan, bytes, NUFFT_ERROR_SIZE);
  if (status) return status;
  context context;
  const backend_call *call = context_enter(&context, plan->engine, plan->stream, last_error());
  drop_own_workspace(call, plan);
  plan->caller_workspace = memory != NULL;
  plan->workspace = memory;
  plan->workspace_bytes = memory ? bytes : 0;
  status = make_own_workspace(call, plan);
  context_leave(&context);
  return status;
}

static int execute(nufft_core_plan *plan, void *c, void *f, bool adjoint) {
  int status = check_plan(plan, true);
  if (!status) status = check_workspace(plan, plan->workspace_bytes, NUFFT_ERROR_STATE);
  if (status) return status;
  job job;
  plan->problem.adjoint = adjoint;
  int warning = nufft_job_make(&job, JOB_APPLY, &plan->problem, last_error());
  nufft_job_set_values(&job, c, f);
  status = check_arrays(plan, &job);
  if (status) return status;
  if (job_arrays_overlap(&job.arrays[0], &job.arrays[1]))
    return job_fail(last_error(), NUFFT_ERROR_ARGUMENT, "c at %p and f at %p overlap", c, f);

  context context;
  const backend_call *call = context_enter(&context, plan->engine, plan->stream, last_error());
  for (int64_t step = 0; step < plan->schedule.steps && !status; step++)
    status = transform_step(call, plan->transform, &job, &plan->schedule, plan->workspace, step);
  context_leave(&context);
  return status ? status : warning;
}

int nufft_core_plan_execute(nufft_core_plan *plan, void *c, void *f) {
  return execute(plan, c, f, false);
}

int nufft_core_plan_execute_adjoint(nufft_core_plan *plan, void *c, void *f) {
  return execute(plan, c, f, true);
}

int nufft_core_plan_report(const nufft_core_plan *plan, nufft_core_report *result) {
  int status = check_plan(plan, true);
  if (status) return status;
  nufft_core_report report;
  transform_report(plan->engine->backend->nufft, plan->transform, &report);
  return job_write_sized(result, &report, sizeof report, "report", last_error());
}
