#include "core/operators/solver/job.h"

#include "core/job/infer.h"

static const char *const action_names[SOLVER_ACTION_COUNT + 1] = {"transform", "weigh",   "normal",
                                                                  "solve",     "density", NULL};

enum { PARAMETER_COUNT = SOLVER_JOB_END - JOB_SOLVER_SLOT };

// In the order of their slots.
static const job_parameter parameter_rows[PARAMETER_COUNT] = {
    {"action", JOB_CHOICE, .per_call = true, .choices = action_names},
    {"weighted", JOB_FLAG, .per_call = true},
    {"coils", JOB_INTEGER, .per_call = true},
    {"iterations", JOB_INTEGER, .per_call = true},
    {"tikhonov", JOB_REAL, .per_call = true},
    {"rtol", JOB_REAL, .per_call = true},
    {"fixed_iterations", JOB_FLAG, .per_call = true},
};

enum { DEFAULT_SOLVE_ITERATIONS = 100, DEFAULT_DENSITY_ITERATIONS = 10 };

// The transforms' own errors keep the residual from falling much below their tolerance.
static const double default_rtol_per_tol = 10;

static solver_action action_of(const job *job) {
  return (solver_action)job->values[SOLVER_JOB_ACTION].integer;
}

static int describe_linop(const job *job, job_linop *linop, error_record *error) {
  return job->op->linop(job, action_of(job) == SOLVER_DENSITY, linop, error);
}

// With maps, the last axis of the stack counts the coils, and the images lack it.
static int infer_images(job *job, job_inference *given, error_record *error) {
  int64_t coils = job->values[SOLVER_JOB_COILS].integer;
  if (!infer_find_shaped(given, "c") || coils <= 0) return NUFFT_OK;
  int64_t found = given->stack_rank ? given->stack[--given->stack_rank] : 1;
  if (found == coils) return NUFFT_OK;
  int status = job_check(job, error); // a deeper mistake comes first
  if (is_error(status)) return status;
  return error_past_limit(error, NUFFT_ERROR_SIZE, "c", coils,
                          "has the wrong shape: it has %lld coils, but there are maps for %lld",
                          (long long)found, (long long)coils);
}

static bool is_taken(const job *job, int slot) {
  static const unsigned takers[SOLVER_JOB_END] = {
      [SOLVER_JOB_WEIGHTED] = 1 << SOLVER_WEIGH | 1 << SOLVER_NORMAL | 1 << SOLVER_SOLVE,
      [SOLVER_JOB_COILS] = 1 << SOLVER_SOLVE,
      [SOLVER_JOB_ITERATIONS] = 1 << SOLVER_SOLVE | 1 << SOLVER_DENSITY,
      [SOLVER_JOB_TIKHONOV] = 1 << SOLVER_SOLVE,
      [SOLVER_JOB_RTOL] = 1 << SOLVER_SOLVE,
      [SOLVER_JOB_FIXED_ITERATIONS] = 1 << SOLVER_SOLVE};
  return takers[slot] >> action_of(job) & 1;
}

// An apply job keeps those of the bind job's parameters that its own action takes.
static void infer_settings(job *job, const job_inference *given) {
  const job_value *values = job->values;
  for (int slot = SOLVER_JOB_ACTION + 1; slot < SOLVER_JOB_END; slot++)
    if (values[slot].given && !is_taken(job, slot)) infer_integer(job, given, slot, 0);
  if (is_taken(job, SOLVER_JOB_WEIGHTED) && infer_find(given, "weights"))
    infer_integer(job, given, SOLVER_JOB_WEIGHTED, 1);
  if (is_taken(job, SOLVER_JOB_ITERATIONS) && !values[SOLVER_JOB_ITERATIONS].integer)
    infer_integer(job, given, SOLVER_JOB_ITERATIONS,
                  action_of(job) == SOLVER_SOLVE ? DEFAULT_SOLVE_ITERATIONS
                                                 : DEFAULT_DENSITY_ITERATIONS);
  if (!is_taken(job, SOLVER_JOB_RTOL) || !given->stated[SOLVER_JOB_RTOL]) return;
  if (values[SOLVER_JOB_RTOL].real == 0)
    job_set_integer(job, SOLVER_JOB_FIXED_ITERATIONS, 1);
  else if (values[SOLVER_JOB_FIXED_ITERATIONS].given)
    infer_integer(job, given, SOLVER_JOB_FIXED_ITERATIONS, 0);
}

static int infer(job *job, job_inference *given, error_record *error) {
  infer_settings(job, given);
  given->backwards = action_of(job) == SOLVER_SOLVE;
  int status = job->op->infer(job, given, error);
  if (status || action_of(job) != SOLVER_SOLVE) return status;
  const nufft_array *maps = infer_find_shaped(given, "maps");
  if (maps && maps->rank) infer_integer(job, given, SOLVER_JOB_COILS, maps->shape[0]);
  return infer_images(job, given, error);
}

// A parameter that the action would ignore must be 0.
static int check_relevance(const job *job, error_record *error) {
  for (int slot = SOLVER_JOB_ACTION + 1; slot < SOLVER_JOB_END; slot++) {
    const job_parameter *row = &parameter_rows[slot - JOB_SOLVER_SLOT];
    if (is_taken(job, slot)) continue;
    if (row->kind == JOB_REAL ? job->values[slot].real != 0 : job->values[slot].integer != 0)
      return error_refuse(error, NUFFT_ERROR_ARGUMENT, row->name,
                          "is set, but does not apply to %s", action_names[action_of(job)]);
  }
  return NUFFT_OK;
}

static int check_solve(const job *job, const job_linop *linop, error_record *error) {
  int status = job_check_range(job, SOLVER_JOB_COILS, 0, INT32_MAX, NUFFT_ERROR_SIZE, error);
  if (!status) status = job_check_magnitude(job, SOLVER_JOB_TIKHONOV, error);
  if (!status) status = job_check_magnitude(job, SOLVER_JOB_RTOL, error);
  if (status) return status;
  solver_parameters p = solver_job_parameters(job);
  long long vectors = linop->range.shape[0];
  double tol = linop->tolerance, given = job->values[SOLVER_JOB_RTOL].real;
  if (p.coils && vectors % p.coils)
    return error_past_limit(
        error, NUFFT_ERROR_SIZE, "maps", vectors,
        "has %lld coils, but the %lld vectors of data are not a multiple of that",
        (long long)p.coils, vectors);
  if (job->values[SOLVER_JOB_FIXED_ITERATIONS].integer)
    return given == 0 ? NUFFT_OK
                      : error_refuse(error, NUFFT_ERROR_ARGUMENT, "rtol",
                                     "is %g, but the number of iterations is fixed", given);
  // The slack is for a tolerance that was rounded to single precision.
  if (p.rtol < 0.999 * tol)
    return error_past_limit(error, NUFFT_ERROR_ARGUMENT, "rtol", tol,
                            "is %g, but must be at least the plan's tolerance, which is %g, or "
                            "else 0 to take every iteration",
                            p.rtol, tol);
  if (given == 0 && p.rtol >= 1)
    return error_refuse(
        error, NUFFT_ERROR_ARGUMENT, "rtol",
        "must be set: the plan's tolerance is %g, so the default rtol of %g would end "
        "the solve before its first iteration",
        tol, p.rtol);
  return NUFFT_OK;
}

static job_array named(job_array array, const char *name, bool output) {
  array.name = name;
  array.output = output;
  return array;
}

// In place of the operator's own input and output.
static int add_arrays(job *job, const job_linop *linop, error_record *error) {
  solver_parameters p = solver_job_parameters(job);
  job_array arrays[5];
  int count = 0;
  if (p.weighted || p.action == SOLVER_DENSITY) {
    job_array weights = {.element = element_part(linop->range.element),
                         .rank = linop->range.rank - 1};
    for (int axis = 0; axis < weights.rank; axis++)
      weights.shape[axis] = linop->range.shape[axis + 1];
    arrays[count++] = named(weights, "weights", p.action == SOLVER_DENSITY);
  }
  if (p.action == SOLVER_NORMAL) {
    arrays[count++] = named(linop->domain, "f", false);
    arrays[count++] = named(linop->domain, "g", true);
  }
  if (p.coils) {
    job_array maps = named(linop->domain, "maps", false);
    maps.shape[0] = p.coils;
    maps.stacked = false;
    arrays[count++] = maps;
  }
  if (p.action == SOLVER_SOLVE) {
    job_array images = named(linop->domain, "f", true);
    if (p.coils) images.shape[0] /= p.coils;
    arrays[count++] = named(linop->range, "c", false);
    arrays[count++] = images;
    arrays[count++] = (job_array){.name = "report",
                                  .element = NUFFT_FLOAT64,
                                  .rank = 1,
                                  .shape = {SOLVER_REPORT_COUNT},
                                  .output = true,
                                  .summary = true};
  }
  while (job->array_count && !job->arrays[job->array_count - 1].lasting) job->array_count--;
  int status = NUFFT_OK;
  for (int i = 0; i < count && !status; i++) status = job_add_array(job, arrays[i], error);
  return status;
}

static int check(job *job, error_record *error) {
  solver_action action = action_of(job);
  int status = check_relevance(job, error);
  if (status || action == SOLVER_TRANSFORM) return status;
  job_linop linop;
  status = describe_linop(job, &linop, error);
  if (!status && (action == SOLVER_SOLVE || action == SOLVER_DENSITY))
    status = job_check_range(job, SOLVER_JOB_ITERATIONS, 1, SOLVER_MAX_ITERATIONS,
                             NUFFT_ERROR_ARGUMENT, error);
  if (!status && action == SOLVER_SOLVE) status = check_solve(job, &linop, error);
  return status ? status : add_arrays(job, &linop, error);
}

static int judge(const job *job, error_record *error) {
  if (action_of(job) != SOLVER_SOLVE) return NUFFT_OK;
  const double *report = job_find_array(job, "report")->data;
  double rtol = solver_job_parameters(job).rtol;
  if (report[SOLVER_REPORT_OUTCOME] == SOLVER_CONVERGED || rtol == 0) return NUFFT_OK;
  int iterations = (int)report[SOLVER_REPORT_ITERATIONS];
  return error_past_limit(
      error, NUFFT_WARNING_TOLERANCE, "", rtol,
      "the solve did not converge: after %d iteration%s the residual is %.3g, but rtol "
      "is %.3g; %s",
      iterations, iterations == 1 ? "" : "s", report[SOLVER_REPORT_RESIDUAL], rtol,
      report[SOLVER_REPORT_OUTCOME] == SOLVER_STALLED
          ? "the problem is too ill-conditioned for the plan's tolerance, so lower "
            "that or raise tikhonov"
          : "allow more iterations, or raise rtol or tikhonov");
}

const job_operator solver_job_operator = {.name = "solver",
                                          .parameters = parameter_rows,
                                          .parameter_count = PARAMETER_COUNT,
                                          .infer = infer,
                                          .check = check,
                                          .judge = judge};

solver_parameters solver_job_parameters(const job *job) {
  const job_value *values = job->values;
  double rtol = values[SOLVER_JOB_RTOL].real;
  job_linop linop;
  if (!rtol && !values[SOLVER_JOB_FIXED_ITERATIONS].integer &&
      !describe_linop(job, &linop, &(error_record){0}))
    rtol = default_rtol_per_tol * linop.tolerance;
  return (solver_parameters){.action = action_of(job),
                             .weighted = values[SOLVER_JOB_WEIGHTED].integer != 0,
                             .coils = values[SOLVER_JOB_COILS].integer,
                             .iterations = values[SOLVER_JOB_ITERATIONS].integer,
                             .tikhonov = values[SOLVER_JOB_TIKHONOV].real,
                             .rtol = rtol};
}
