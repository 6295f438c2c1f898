// The plan calls of <nufft.h>.
#include "client/handle.h"
#include "client/options.h"
#include "client/request.h"

#include <stdlib.h>

static int make(nufft_parameters parameters, const int64_t *modes, const nufft_opts *given,
                handle **made) {
  job_error *error = options_thread_error();
  if (!made)
    return job_fail(error, NUFFT_ERROR_ARGUMENT, "plan is NULL, but must receive the plan");
  nufft_opts opts;
  int status = options_read(given, &opts, error);
  if (status) return status;
  if (parameters.type == 1 || parameters.type == 2) {
    if (!modes)
      return job_fail(error, NUFFT_ERROR_ARGUMENT, "modes is NULL, but type %d needs %d sizes",
                      parameters.type, parameters.dim);
    for (int axis = 0; parameters.dim <= 3 && axis < parameters.dim; axis++)
      parameters.modes[axis] = modes[axis];
  }
  options_apply(&opts, &parameters);
  job job;
  status = nufft_job_make(&job, JOB_BIND, &parameters, error);
  if (job_failed(status)) return status;

  size_t server_bytes = opts.server ? strlen(opts.server) + 1 : 0;
  handle *plan = malloc(sizeof *plan + server_bytes);
  if (!plan) return job_fail(error, NUFFT_ERROR_MEMORY, "no host memory for a plan");
  if (opts.server) opts.server = memcpy(plan + 1, opts.server, server_bytes);
  *plan = (handle){.parameters = parameters, .opts = opts};
  *made = plan;
  return status;
}

static int refuse_null_plan(job_error *error) {
  return job_fail(error, NUFFT_ERROR_ARGUMENT, "plan is NULL, but must come from makeplan");
}

static void drop_points(handle *plan) {
  request_await_place(&plan->place);
  place_release(&plan->place);
}

// `offsets` points to the caller's argument if the batch is ragged, and is otherwise NULL.
static int set_points(handle *plan, int64_t points, int64_t targets,
                      const void *const coordinates[6], const int64_t *const *offsets) {
  if (!plan) return refuse_null_plan(options_thread_error());
  drop_points(plan);
  plan->parameters.points = points;
  plan->parameters.targets = plan->parameters.type == 3 ? targets : 0;
  plan->parameters.ragged = offsets != NULL;
  plan->placed = points != 0 || plan->parameters.targets != 0 || offsets;

  // A record of its own, because the tolerance warning is not this call's to report.
  job_error error;
  job job;
  int status = nufft_job_make(&job, JOB_BIND, &plan->parameters, &error);
  if (!job_failed(status)) {
    nufft_job_set_points(&job, coordinates);
    if (offsets) job_set_data(&job, "offsets", *offsets);
    status = plan->placed ? place_run(&plan->place, &job, &plan->opts, &error) : NUFFT_OK;
  }
  plan->has_points = !status;
  if (status) *options_thread_error() = error;
  return status;
}

int handle_check(const handle *plan, job_error *error) {
  if (!plan) return refuse_null_plan(error);
  if (plan->has_points) return NUFFT_OK;
  return job_fail(error, NUFFT_ERROR_STATE, "the plan has no points; setpts must succeed first");
}

int handle_run(handle *plan, job *job, nufft_request *request, job_error *error) {
  plan->opts.request = request;
  return request_run(plan->placed ? &plan->place : NULL, job, &plan->opts, error);
}

static int run(handle *plan, void *c, void *f, bool adjoint, nufft_request *request) {
  job_error *error = options_thread_error();
  int status = handle_check(plan, error);
  if (status) return status;
  plan->parameters.adjoint = adjoint;
  job job;
  int checked = nufft_job_make(&job, handle_verb(plan), &plan->parameters, error);
  if (job_failed(checked)) return checked;
  nufft_job_set_values(&job, c, f);
  status = handle_run(plan, &job, request, error);
  return status ? status : checked;
}

static int execute(handle *plan, void *c, void *f, bool adjoint) {
  return run(plan, c, f, adjoint, NULL);
}

static int submit(handle *plan, void *c, void *f, bool adjoint, nufft_request *request) {
  if (!request)
    return job_fail(options_thread_error(), NUFFT_ERROR_ARGUMENT,
                    "request is NULL, but must receive the request");
  *request = NULL;
  return run(plan, c, f, adjoint, request);
}

static int set_stream(handle *plan, void *stream) {
  if (!plan) return refuse_null_plan(options_thread_error());
  plan->opts.stream = stream;
  return NUFFT_OK;
}

static int destroy(handle *plan) {
  if (plan) drop_points(plan);
  free(plan);
  return NUFFT_OK;
}

int nufft_makeplan(int type, int dim, const int64_t *modes, int sign, int ntrans, double tol,
                   nufft_plan *plan, const nufft_opts *opts) {
  nufft_parameters p = {.type = type, .dim = dim, .tol = tol, .vectors = ntrans, .sign = sign};
  handle *made = NULL;
  int status = make(p, modes, opts, plan ? &made : NULL);
  if (plan) *plan = (nufft_plan)made;
  return status;
}

int nufftf_makeplan(int type, int dim, const int64_t *modes, int sign, int ntrans, float tol,
                    nufftf_plan *plan, const nufft_opts *opts) {
  nufft_parameters p = {
      .type = type, .dim = dim, .single = true, .tol = tol, .vectors = ntrans, .sign = sign};
  handle *made = NULL;
  int status = make(p, modes, opts, plan ? &made : NULL);
  if (plan) *plan = (nufftf_plan)made;
  return status;
}

int nufft_setpts(nufft_plan plan, int64_t m, const double *x, const double *y, const double *z,
                 int64_t n, const double *s, const double *t, const double *u) {
  return set_points((handle *)plan, m, n, (const void *[]){x, y, z, s, t, u}, NULL);
}

int nufftf_setpts(nufftf_plan plan, int64_t m, const float *x, const float *y, const float *z,
                  int64_t n, const float *s, const float *t, const float *u) {
  return set_points((handle *)plan, m, n, (const void *[]){x, y, z, s, t, u}, NULL);
}

int nufft_setpts_ragged(nufft_plan plan, int64_t m, const double *x, const double *y,
                        const double *z, const int64_t *offsets) {
  return set_points((handle *)plan, m, 0, (const void *[6]){x, y, z}, &offsets);
}

int nufftf_setpts_ragged(nufftf_plan plan, int64_t m, const float *x, const float *y,
                         const float *z, const int64_t *offsets) {
  return set_points((handle *)plan, m, 0, (const void *[6]){x, y, z}, &offsets);
}

int nufft_execute(nufft_plan plan, nufft_complex *c, nufft_complex *f) {
  return execute((handle *)plan, c, f, false);
}

int nufftf_execute(nufftf_plan plan, nufftf_complex *c, nufftf_complex *f) {
  return execute((handle *)plan, c, f, false);
}

int nufft_execute_adjoint(nufft_plan plan, nufft_complex *c, nufft_complex *f) {
  return execute((handle *)plan, c, f, true);
}

int nufftf_execute_adjoint(nufftf_plan plan, nufftf_complex *c, nufftf_complex *f) {
  return execute((handle *)plan, c, f, true);
}

int nufft_submit(nufft_plan plan, nufft_complex *c, nufft_complex *f, nufft_request *request) {
  return submit((handle *)plan, c, f, false, request);
}

int nufftf_submit(nufftf_plan plan, nufftf_complex *c, nufftf_complex *f, nufft_request *request) {
  return submit((handle *)plan, c, f, false, request);
}

int nufft_submit_adjoint(nufft_plan plan, nufft_complex *c, nufft_complex *f,
                         nufft_request *request) {
  return submit((handle *)plan, c, f, true, request);
}

int nufftf_submit_adjoint(nufftf_plan plan, nufftf_complex *c, nufftf_complex *f,
                          nufft_request *request) {
  return submit((handle *)plan, c, f, true, request);
}

int nufft_set_stream(nufft_plan plan, void *stream) { return set_stream((handle *)plan, stream); }

int nufftf_set_stream(nufftf_plan plan, void *stream) { return set_stream((handle *)plan, stream); }

int nufft_destroy(nufft_plan plan) { return destroy((handle *)plan); }

int nufftf_destroy(nufftf_plan plan) { return destroy((handle *)plan); }
