// The least-squares calls of <nufft.h>.
#include "client/handle.h"
#include "client/options.h"
#include "core/job/sized.h"
#include "core/job/solver_job.h"

// The data of whichever of these arrays a job has.
typedef struct arrays {
  const void *weights, *maps, *c, *f, *g, *report;
} arrays;

// Only an error is recorded: the tolerance warning was makeplan's to report.
static int run(handle *plan, const solver_parameters *parameters, arrays arrays, job *job) {
  job_error error;
  int status = handle_check(plan, &error);
  if (!status)
    status = solver_job_make(job, handle_verb(plan), &plan->parameters, parameters, &error);
  if (!job_failed(status)) {
    job_set_data(job, "weights", arrays.weights);
    job_set_data(job, "maps", arrays.maps);
    job_set_data(job, "g", arrays.g);
    job_set_data(job, "report", arrays.report);
    nufft_job_set_values(job, arrays.c, arrays.f);
    status = handle_run(plan, job, NULL, &error);
  }
  if (status) *options_thread_error() = error;
  return status;
}

static int density_weights(handle *plan, int iterations, void *weights) {
  return run(plan, &(solver_parameters){.action = SOLVER_DENSITY, .iterations = iterations},
             (arrays){.weights = weights}, &(job){0});
}

static int set_weights(handle *plan, const void *weights) {
  return run(plan, &(solver_parameters){.action = SOLVER_WEIGH, .weighted = weights != NULL},
             (arrays){.weights = weights}, &(job){0});
}

static int normal(handle *plan, const void *f, void *g) {
  return run(plan, &(solver_parameters){.action = SOLVER_NORMAL}, (arrays){.f = f, .g = g},
             &(job){0});
}

static int judge(const double figures[SOLVER_REPORT_COUNT], const job *job,
                 nufft_solve_report *result) {
  job_error *error = options_thread_error();
  nufft_solve_report report = {.converged = figures[SOLVER_REPORT_OUTCOME] == SOLVER_CONVERGED,
                               .iterations = (int)figures[SOLVER_REPORT_ITERATIONS],
                               .residual = figures[SOLVER_REPORT_RESIDUAL],
                               .toeplitz = figures[SOLVER_REPORT_TOEPLITZ] != 0};
  if (result) job_write_sized(result, &report, sizeof report, "report", error);
  if (report.converged) return NUFFT_OK;
  return job_fail(error, NUFFT_WARNING_TOLERANCE,
                  "the solve did not converge: after %d iteration%s the residual is %.3g, but rtol "
                  "is %.3g; %s",
                  report.iterations, report.iterations == 1 ? "" : "s", report.residual,
                  solver_job_parameters(job).rtol,
                  figures[SOLVER_REPORT_OUTCOME] == SOLVER_STALLED
                      ? "the problem is too ill-conditioned for the plan's tolerance, so lower "
                        "that or raise tikhonov"
                      : "allow more iterations, or raise rtol or tikhonov");
}

static int solve(handle *plan, const void *c, void *f, const nufft_solve_opts *given,
                 nufft_solve_report *report) {
  job_error *error = options_thread_error();
  nufft_solve_opts opts;
  nufft_default_solve_opts(&opts);
  int status = given ? job_read_sized(&opts, sizeof opts, given, "opts", error) : NUFFT_OK;
  if (!status && report)
    status = job_write_sized(report, &(nufft_solve_report){0}, sizeof *report, "report", error);
  if (status) return status;
  if (opts.maps && opts.coils == 0)
    return job_fail(error, NUFFT_ERROR_ARGUMENT, "maps is given, but coils is 0");
  solver_parameters parameters = {.action = SOLVER_SOLVE,
                                  .weighted = opts.weights != NULL,
                                  .coils = opts.coils,
                                  .iterations = opts.iterations,
                                  .tikhonov = opts.tikhonov,
                                  .rtol = opts.rtol};
  double figures[SOLVER_REPORT_COUNT] = {0};
  job job;
  status =
      run(plan, &parameters,
          (arrays){.weights = opts.weights, .maps = opts.maps, .c = c, .f = f, .report = figures},
          &job);
  return status ? status : judge(figures, &job, report);
}

int nufft_density_weights(nufft_plan plan, int iterations, double *weights) {
  return density_weights((handle *)plan, iterations, weights);
}

int nufftf_density_weights(nufftf_plan plan, int iterations, float *weights) {
  return density_weights((handle *)plan, iterations, weights);
}

int nufft_set_weights(nufft_plan plan, const double *weights) {
  return set_weights((handle *)plan, weights);
}

int nufftf_set_weights(nufftf_plan plan, const float *weights) {
  return set_weights((handle *)plan, weights);
}

int nufft_normal(nufft_plan plan, const nufft_complex *f, nufft_complex *g) {
  return normal((handle *)plan, f, g);
}

int nufftf_normal(nufftf_plan plan, const nufftf_complex *f, nufftf_complex *g) {
  return normal((handle *)plan, f, g);
}

int nufft_solve(nufft_plan plan, const nufft_complex *c, nufft_complex *f,
                const nufft_solve_opts *opts, nufft_solve_report *report) {
  return solve((handle *)plan, c, f, opts, report);
}

int nufftf_solve(nufftf_plan plan, const nufftf_complex *c, nufftf_complex *f,
                 const nufft_solve_opts *opts, nufft_solve_report *report) {
  return solve((handle *)plan, c, f, opts, report);
}
