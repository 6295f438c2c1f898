#include "core/job/solver_job.h"

#include <math.h>
#include <stddef.h>

const char *const solver_action_names[SOLVER_ACTION_COUNT + 1] = {"transform", "weigh",   "normal",
                                                                  "solve",     "density", NULL};

// The transforms' own errors keep the residual from falling much below their tolerance.
static const double default_rtol_per_tol = 10;

static solver_action action_of(const job *job) {
  return (solver_action)job->values[NUFFT_JOB_ACTION].integer;
}

// A parameter that the action would ignore must be 0.
static int check_relevance(const job *job, job_error *error) {
  static const unsigned takers[NUFFT_JOB_PARAMETER_COUNT] = {
      [NUFFT_JOB_SPREAD_ONLY] = 1 << SOLVER_TRANSFORM,
      [NUFFT_JOB_ADJOINT] = 1 << SOLVER_TRANSFORM,
      [NUFFT_JOB_WEIGHTED] = 1 << SOLVER_WEIGH | 1 << SOLVER_SOLVE,
      [NUFFT_JOB_COILS] = 1 << SOLVER_SOLVE,
      [NUFFT_JOB_ITERATIONS] = 1 << SOLVER_SOLVE | 1 << SOLVER_DENSITY,
      [NUFFT_JOB_TIKHONOV] = 1 << SOLVER_SOLVE,
      [NUFFT_JOB_RTOL] = 1 << SOLVER_SOLVE};
  for (int i = 0; i < NUFFT_JOB_PARAMETER_COUNT; i++) {
    const job_parameter *row = &job->op->parameters[i];
    if (!takers[i] || takers[i] >> action_of(job) & 1) continue;
    if (row->kind == JOB_REAL ? job->values[i].real != 0 : job->values[i].integer != 0)
      return job_fail(error, NUFFT_ERROR_ARGUMENT, "%s is set, but does not apply to %s", row->name,
                      solver_action_names[action_of(job)]);
  }
  return NUFFT_OK;
}

static int check_solve(const job *job, job_error *error) {
  nufft_parameters transform = nufft_job_parameters(job);
  int status = job_check_range(job, NUFFT_JOB_COILS, 0, INT32_MAX, NUFFT_ERROR_SIZE, error);
  if (!status) status = job_check_magnitude(job, NUFFT_JOB_TIKHONOV, error);
  if (!status) status = job_check_magnitude(job, NUFFT_JOB_RTOL, error);
  if (status) return status;
  solver_parameters p = solver_job_parameters(job);
  if (p.coils && transform.vectors % p.coils)
    return job_fail(error, NUFFT_ERROR_SIZE,
                    "maps has %lld coils, but the %lld vectors of data are not a multiple of that",
                    (long long)p.coils, (long long)transform.vectors);
  // The slack is for a tolerance that was rounded to single precision.
  if (p.rtol < 0.999 * transform.tol)
    return job_fail(error, NUFFT_ERROR_ARGUMENT,
                    "rtol is %g, but must be at least the plan's tolerance, which is %g", p.rtol,
                    transform.tol);
  if (job->values[NUFFT_JOB_RTOL].real == 0 && p.rtol >= 1)
    return job_fail(error, NUFFT_ERROR_ARGUMENT,
                    "the plan's tolerance is %g, so the default rtol of %g would end the solve "
                    "before its first iteration; lower the tolerance, or set rtol",
                    transform.tol, p.rtol);
  return NUFFT_OK;
}

int solver_job_check(const job *job, job_error *error) {
  solver_action action = action_of(job);
  int status = check_relevance(job, error);
  if (status || action == SOLVER_TRANSFORM) return status;
  if (job->values[NUFFT_JOB_RAGGED].integer)
    return job_fail(error, NUFFT_ERROR_ARGUMENT,
                    "the points are a ragged batch, which the least-squares calls do not take");
  if (job->values[NUFFT_JOB_REAL].integer)
    return job_fail(error, NUFFT_ERROR_ARGUMENT,
                    "the plan is for real data, which the least-squares calls do not take");
  int type = (int)job->values[NUFFT_JOB_TYPE].integer;
  if (action == SOLVER_DENSITY ? type == 3 : type != 2)
    return job_fail(error, NUFFT_ERROR_ARGUMENT, "the plan is of type %d, but must be of type %s",
                    type,
                    action == SOLVER_DENSITY ? "1 or 2 for density weights"
                                             : "2 for weights, the normal operator and solving");
  if (action == SOLVER_SOLVE || action == SOLVER_DENSITY)
    status = job_check_range(job, NUFFT_JOB_ITERATIONS, 1, SOLVER_MAX_ITERATIONS,
                             NUFFT_ERROR_ARGUMENT, error);
  return status || action != SOLVER_SOLVE ? status : check_solve(job, error);
}

int solver_job_add_arrays(job *job, job_error *error) {
  nufft_parameters transform = nufft_job_parameters(job);
  solver_parameters p = solver_job_parameters(job);
  job_array arrays[5];
  int count = 0;
  if (p.weighted || p.action == SOLVER_DENSITY)
    arrays[count++] = (job_array){.name = "weights",
                                  .element = transform.single ? JOB_FLOAT32 : JOB_FLOAT64,
                                  .rank = 1,
                                  .shape = {transform.points},
                                  .output = p.action == SOLVER_DENSITY};
  if (p.action == SOLVER_NORMAL) {
    arrays[count++] = nufft_job_modes_array(&transform, "f", transform.vectors, false);
    arrays[count++] = nufft_job_modes_array(&transform, "g", transform.vectors, true);
  }
  if (p.coils) arrays[count++] = nufft_job_modes_array(&transform, "maps", p.coils, false);
  if (p.action == SOLVER_SOLVE) {
    int64_t images = transform.vectors / (p.coils ? p.coils : 1);
    arrays[count++] = nufft_job_points_array(&transform, false);
    arrays[count++] = nufft_job_modes_array(&transform, "f", images, true);
    arrays[count++] = (job_array){.name = "report",
                                  .element = JOB_FLOAT64,
                                  .rank = 1,
                                  .shape = {SOLVER_REPORT_COUNT},
                                  .output = true};
  }
  int status = NUFFT_OK;
  for (int i = 0; i < count && !status; i++) status = job_add_array(job, arrays[i], error);
  return status;
}

int solver_job_make(job *job, job_verb verb, const nufft_parameters *transform,
                    const solver_parameters *p, job_error *error) {
  int status = nufft_job_make(job, verb, transform, error);
  if (job_failed(status)) return status;
  job_set_integer(job, NUFFT_JOB_ADJOINT, 0);
  job_set_integer(job, NUFFT_JOB_ACTION, p->action);
  job_set_integer(job, NUFFT_JOB_WEIGHTED, p->weighted);
  job_set_integer(job, NUFFT_JOB_COILS, p->coils);
  job_set_integer(job, NUFFT_JOB_ITERATIONS, p->iterations);
  job_set_real(job, NUFFT_JOB_TIKHONOV, p->tikhonov);
  job_set_real(job, NUFFT_JOB_RTOL, p->rtol);
  return job_check(job, error);
}

solver_parameters solver_job_parameters(const job *job) {
  const job_value *values = job->values;
  double rtol = values[NUFFT_JOB_RTOL].real, tol = nufft_job_parameters(job).tol;
  return (solver_parameters){.action = action_of(job),
                             .weighted = values[NUFFT_JOB_WEIGHTED].integer != 0,
                             .coils = values[NUFFT_JOB_COILS].integer,
                             .iterations = values[NUFFT_JOB_ITERATIONS].integer,
                             .tikhonov = values[NUFFT_JOB_TIKHONOV].real,
                             .rtol = rtol ? rtol : default_rtol_per_tol * tol};
}
