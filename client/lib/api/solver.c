// The least-squares calls of <nufft.h>.
#include "client/lib/api/plan.h"
#include "client/lib/options.h"
#include "core/base/sized.h"
#include "core/operators/solver/job.h"

static void start(job_builder *built, const char *action) {
  builder_start(built, NULL, NUFFT_APPLY);
  builder_add(built, nufft_text("action", action));
  builder_add(built, nufft_integer("adjoint", 0));
}

static int run(typed_plan *plan, const job_builder *built) {
  error_record error;
  return plan_report(plan_apply(plan, &built->job, NULL, &error), &error);
}

static int density_weights(typed_plan *plan, int iterations, void *weights) {
  job_builder built;
  start(&built, "density");
  builder_add(&built, nufft_integer("iterations", iterations));
  builder_add_data(&built, "weights", weights);
  return run(plan, &built);
}

static int set_weights(typed_plan *plan, const void *weights) {
  job_builder built;
  start(&built, "weigh");
  if (weights) builder_add_data(&built, "weights", weights);
  return run(plan, &built);
}

static int normal(typed_plan *plan, const void *f, void *g) {
  job_builder built;
  start(&built, "normal");
  builder_add_data(&built, "f", f);
  builder_add_data(&built, "g", g);
  return run(plan, &built);
}

static int solve(typed_plan *plan, const void *c, void *f, const nufft_solve_opts *given,
                 nufft_solve_report *result) {
  error_record *error = options_thread_error();
  nufft_solve_opts opts;
  nufft_default_solve_opts(&opts);
  opts.has_defaults = 0;
  int status = given ? sized_read(&opts, sizeof opts, given, "opts", error) : NUFFT_OK;
  if (!status && result)
    status = sized_write(result, &(nufft_solve_report){0}, sizeof *result, "report", error);
  if (status) return status;
  if (opts.maps && opts.coils == 0)
    return error_refuse(error, NUFFT_ERROR_ARGUMENT, "maps", "is given, but coils is 0");

  job_builder built;
  double figures[SOLVER_REPORT_COUNT] = {0};
  start(&built, "solve");
  builder_add(&built, nufft_integer("coils", opts.coils));
  builder_add(&built, nufft_integer("iterations", opts.iterations));
  builder_add(&built, nufft_real("tikhonov", opts.tikhonov));
  if (opts.rtol != NUFFT_DEFAULT_RTOL && (opts.rtol != 0 || opts.has_defaults))
    builder_add(&built, nufft_real("rtol", opts.rtol));
  if (opts.weights) builder_add_data(&built, "weights", opts.weights);
  if (opts.maps) builder_add_data(&built, "maps", opts.maps);
  builder_add_data(&built, "c", c);
  builder_add_data(&built, "f", f);
  builder_add_data(&built, "report", figures);
  status = run(plan, &built);
  nufft_solve_report report = {.converged = figures[SOLVER_REPORT_OUTCOME] == SOLVER_CONVERGED,
                               .iterations = (int)figures[SOLVER_REPORT_ITERATIONS],
                               .residual = figures[SOLVER_REPORT_RESIDUAL],
                               .toeplitz = figures[SOLVER_REPORT_TOEPLITZ] != 0};
  if (result && !is_error(status)) sized_write(result, &report, sizeof report, "report", error);
  return status;
}

int nufft_density_weights(nufft_plan plan, int iterations, double *weights) {
  return density_weights((typed_plan *)plan, iterations, weights);
}

int nufftf_density_weights(nufftf_plan plan, int iterations, float *weights) {
  return density_weights((typed_plan *)plan, iterations, weights);
}

int nufft_set_weights(nufft_plan plan, const double *weights) {
  return set_weights((typed_plan *)plan, weights);
}

int nufftf_set_weights(nufftf_plan plan, const float *weights) {
  return set_weights((typed_plan *)plan, weights);
}

int nufft_normal(nufft_plan plan, const nufft_complex *f, nufft_complex *g) {
  return normal((typed_plan *)plan, f, g);
}

int nufftf_normal(nufftf_plan plan, const nufftf_complex *f, nufftf_complex *g) {
  return normal((typed_plan *)plan, f, g);
}

int nufft_solve(nufft_plan plan, const nufft_complex *c, nufft_complex *f,
                const nufft_solve_opts *opts, nufft_solve_report *report) {
  return solve((typed_plan *)plan, c, f, opts, report);
}

int nufftf_solve(nufftf_plan plan, const nufftf_complex *c, nufftf_complex *f,
                 const nufft_solve_opts *opts, nufft_solve_report *report) {
  return solve((typed_plan *)plan, c, f, opts, report);
}
