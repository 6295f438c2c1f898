// The plan calls of <nufft.h>.
#include "client/lib/api/plan.h"
#include "client/lib/options.h"

#include <stdlib.h>

static int make(nufft_problem problem, const int64_t *modes, const nufft_opts *given,
                typed_plan **made) {
  error_record *error = options_thread_error();
  if (!made)
    return error_refuse(error, NUFFT_ERROR_ARGUMENT, "plan", "is NULL, but must receive the plan");
  nufft_opts opts;
  int status = options_read(given, &opts, error);
  if (status) return status;
  if (problem.type == 1 || problem.type == 2) {
    if (!modes)
      return error_refuse(error, NUFFT_ERROR_ARGUMENT, "modes",
                          "is NULL, but type %d needs %d sizes", problem.type, problem.dim);
    for (int axis = 0; problem.dim <= 3 && axis < problem.dim; axis++)
      problem.modes[axis] = modes[axis];
  }
  plan_take_options(&problem, &opts);
  job job;
  status = nufft_job_make(&job, NUFFT_BIND, &problem, error);
  if (is_error(status)) return status;
  int refusal = job_set_threads(&job, opts.nthreads, error);
  if (refusal) return refusal;

  size_t server_bytes = opts.server ? strlen(opts.server) + 1 : 0;
  typed_plan *plan = malloc(sizeof *plan + server_bytes);
  if (!plan) return error_raise(error, NUFFT_ERROR_MEMORY, "no host memory for a plan");
  if (opts.server) opts.server = memcpy(plan + 1, opts.server, server_bytes);
  *plan = (typed_plan){.problem = problem, .opts = opts};
  *made = plan;
  return status;
}

static int refuse_null_plan(error_record *error) {
  return error_refuse(error, NUFFT_ERROR_ARGUMENT, "plan", "is NULL, but must come from makeplan");
}

static void drop_points(typed_plan *plan) {
  // Emptied first, or a child forked in the meantime would free the points a second time.
  nufft_handle points = plan->points;
  plan->points = NULL;
  nufft_release(points);
}

int plan_report(int status, const error_record *error) {
  if (!status || (!is_error(status) && strcmp(error->argument, "tol") == 0)) return NUFFT_OK;
  *options_thread_error() = *error;
  return status;
}

// `offsets` points to the caller's argument if the batch is ragged, and is otherwise NULL.
static int set_points(typed_plan *plan, int64_t points, int64_t targets,
                      const void *const coordinates[6], const int64_t *const *offsets) {
  if (!plan) return refuse_null_plan(options_thread_error());
  drop_points(plan);
  plan->problem.points = points;
  plan->problem.targets = targets;
  plan->problem.ragged = offsets != NULL;
  job_builder built;
  nufft_job_build(&built, NUFFT_BIND, &plan->problem);
  nufft_job_build_points(&built, &plan->problem, coordinates);
  if (offsets) builder_add_data(&built, "offsets", *offsets);
  plan->opts.request = NULL;
  error_record error;
  return plan_report(call_job(&built.job, &plan->points, &plan->opts, &error), &error);
}

int plan_apply(typed_plan *plan, const nufft_job *job, nufft_request *request,
               error_record *error) {
  if (!plan) return refuse_null_plan(error);
  if (!plan->points)
    return error_raise(error, NUFFT_ERROR_STATE,
                       "the plan has no points; setpts must succeed first");
  plan->opts.request = request;
  return call_job(job, &plan->points, &plan->opts, error);
}

static int run(typed_plan *plan, void *c, void *f, bool adjoint, nufft_request *request) {
  // The next points are readied for the direction that was used last.
  if (plan) plan->problem.adjoint = adjoint;
  job_builder built;
  builder_start(&built, NULL, NUFFT_APPLY);
  builder_add(&built, nufft_integer("adjoint", adjoint));
  builder_add_data(&built, "c", c);
  builder_add_data(&built, "f", f);
  return plan_apply(plan, &built.job, request, options_thread_error());
}

static int execute(typed_plan *plan, void *c, void *f, bool adjoint) {
  return run(plan, c, f, adjoint, NULL);
}

static int submit(typed_plan *plan, void *c, void *f, bool adjoint, nufft_request *request) {
  if (!request)
    return error_refuse(options_thread_error(), NUFFT_ERROR_ARGUMENT, "request",
                        "is NULL, but must receive the request");
  *request = NULL;
  return run(plan, c, f, adjoint, request);
}

static int set_stream(typed_plan *plan, void *stream) {
  if (!plan) return refuse_null_plan(options_thread_error());
  plan->opts.stream = stream;
  return NUFFT_OK;
}

static int destroy(typed_plan *plan) {
  if (plan) drop_points(plan);
  free(plan);
  return NUFFT_OK;
}

int nufft_makeplan(int type, int dim, const int64_t *modes, int sign, int ntrans, double tol,
                   nufft_plan *plan, const nufft_opts *opts) {
  nufft_problem p = {.type = type, .dim = dim, .tol = tol, .vectors = ntrans, .sign = sign};
  typed_plan *made = NULL;
  int status = make(p, modes, opts, plan ? &made : NULL);
  if (plan) *plan = (nufft_plan)made;
  return status;
}

int nufftf_makeplan(int type, int dim, const int64_t *modes, int sign, int ntrans, float tol,
                    nufftf_plan *plan, const nufft_opts *opts) {
  nufft_problem p = {
      .type = type, .dim = dim, .single = true, .tol = tol, .vectors = ntrans, .sign = sign};
  typed_plan *made = NULL;
  int status = make(p, modes, opts, plan ? &made : NULL);
  if (plan) *plan = (nufftf_plan)made;
  return status;
}

int nufft_setpts(nufft_plan plan, int64_t m, const double *x, const double *y, const double *z,
                 int64_t n, const double *s, const double *t, const double *u) {
  return set_points((typed_plan *)plan, m, n, (const void *[]){x, y, z, s, t, u}, NULL);
}

int nufftf_setpts(nufftf_plan plan, int64_t m, const float *x, const float *y, const float *z,
                  int64_t n, const float *s, const float *t, const float *u) {
  return set_points((typed_plan *)plan, m, n, (const void *[]){x, y, z, s, t, u}, NULL);
}

int nufft_setpts_ragged(nufft_plan plan, int64_t m, const double *x, const double *y,
                        const double *z, const int64_t *offsets) {
  return set_points((typed_plan *)plan, m, 0, (const void *[6]){x, y, z}, &offsets);
}

int nufftf_setpts_ragged(nufftf_plan plan, int64_t m, const float *x, const float *y,
                         const float *z, const int64_t *offsets) {
  return set_points((typed_plan *)plan, m, 0, (const void *[6]){x, y, z}, &offsets);
}

int nufft_execute(nufft_plan plan, nufft_complex *c, nufft_complex *f) {
  return execute((typed_plan *)plan, c, f, false);
}

int nufftf_execute(nufftf_plan plan, nufftf_complex *c, nufftf_complex *f) {
  return execute((typed_plan *)plan, c, f, false);
}

int nufft_execute_adjoint(nufft_plan plan, nufft_complex *c, nufft_complex *f) {
  return execute((typed_plan *)plan, c, f, true);
}

int nufftf_execute_adjoint(nufftf_plan plan, nufftf_complex *c, nufftf_complex *f) {
  return execute((typed_plan *)plan, c, f, true);
}

int nufft_submit(nufft_plan plan, nufft_complex *c, nufft_complex *f, nufft_request *request) {
  return submit((typed_plan *)plan, c, f, false, request);
}

int nufftf_submit(nufftf_plan plan, nufftf_complex *c, nufftf_complex *f, nufft_request *request) {
  return submit((typed_plan *)plan, c, f, false, request);
}

int nufft_submit_adjoint(nufft_plan plan, nufft_complex *c, nufft_complex *f,
                         nufft_request *request) {
  return submit((typed_plan *)plan, c, f, true, request);
}

int nufftf_submit_adjoint(nufftf_plan plan, nufftf_complex *c, nufftf_complex *f,
                          nufft_request *request) {
  return submit((typed_plan *)plan, c, f, true, request);
}

int nufft_set_stream(nufft_plan plan, void *stream) {
  return set_stream((typed_plan *)plan, stream);
}

int nufftf_set_stream(nufftf_plan plan, void *stream) {
  return set_stream((typed_plan *)plan, stream);
}

int nufft_destroy(nufft_plan plan) { return destroy((typed_plan *)plan); }

int nufftf_destroy(nufftf_plan plan) { return destroy((typed_plan *)plan); }
