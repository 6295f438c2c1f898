#include "core/job/nufft_job.h"

#include "core/job/solver_job.h"

#include <math.h>
#include <stddef.h>

const char *const nufft_coordinate_names[6] = {"x", "y", "z", "s", "t", "u"};

static const char *const precisions[] = {"double", "single", NULL};
static const char *const peers[] = {"no", "finufft", "cufinufft", NULL};

static const job_parameter parameter_rows[NUFFT_JOB_PARAMETER_COUNT] = {
    [NUFFT_JOB_TYPE] = {"type", JOB_INTEGER, .required = true},
    [NUFFT_JOB_DIM] = {"dim", JOB_INTEGER, .required = true},
    [NUFFT_JOB_PRECISION] = {"precision", JOB_CHOICE, .choices = precisions},
    [NUFFT_JOB_TOL] = {"tol", JOB_REAL, .required = true},
    [NUFFT_JOB_MODES] = {"modes", JOB_SIZES, .required = false},
    [NUFFT_JOB_POINTS] = {"points", JOB_INTEGER, .required = true},
    [NUFFT_JOB_TARGETS] = {"targets", JOB_INTEGER, .required = false},
    [NUFFT_JOB_SIGN] = {"sign", JOB_INTEGER, .per_call = true, .fallback = 1},
    [NUFFT_JOB_VECTORS] = {"vectors", JOB_INTEGER, .per_call = true, .fallback = 1},
    [NUFFT_JOB_MODEORD] = {"modeord", JOB_INTEGER, .per_call = true},
    [NUFFT_JOB_ADJOINT] = {"adjoint", JOB_FLAG, .per_call = true},
    [NUFFT_JOB_SPREAD_ONLY] = {"spread_only", JOB_CHOICE, .choices = peers},
    [NUFFT_JOB_UPSAMPFAC] = {"upsampfac", JOB_REAL, .required = false},
    [NUFFT_JOB_RAGGED] = {"ragged", JOB_FLAG, .required = false},
    [NUFFT_JOB_REAL] = {"real", JOB_FLAG, .required = false},
    [NUFFT_JOB_ACTION] = {"action", JOB_CHOICE, .per_call = true, .choices = solver_action_names},
    [NUFFT_JOB_WEIGHTED] = {"weighted", JOB_FLAG, .per_call = true},
    [NUFFT_JOB_COILS] = {"coils", JOB_INTEGER, .per_call = true},
    [NUFFT_JOB_ITERATIONS] = {"iterations", JOB_INTEGER, .per_call = true},
    [NUFFT_JOB_TIKHONOV] = {"tikhonov", JOB_REAL, .per_call = true},
    [NUFFT_JOB_RTOL] = {"rtol", JOB_REAL, .per_call = true},
};

static int check_modes(const job *job, job_error *error) {
  const job_value *modes = &job->values[NUFFT_JOB_MODES];
  int dim = (int)job->values[NUFFT_JOB_DIM].integer;
  if (modes->count != dim)
    return job_fail(error, NUFFT_ERROR_ARGUMENT, "modes has %d entries, but dim is %d",
                    modes->count, dim);
  for (int axis = 0; axis < dim; axis++) {
    int64_t size = modes->sizes[axis];
    if (size < 0 || size > NUFFT_MAX_AXIS_MODES)
      return job_fail(error, size < 0 ? NUFFT_ERROR_ARGUMENT : NUFFT_ERROR_SIZE,
                      "modes[%d] is %lld, but must be from 0 to %lld", axis, (long long)size,
                      (long long)NUFFT_MAX_AXIS_MODES);
  }
  return NUFFT_OK;
}

static int check_spread_only(const job *job, job_error *error) {
  int status = job_check_range(job, NUFFT_JOB_SPREAD_ONLY, 0, NUFFT_SPREAD_AS_CUFINUFFT,
                               NUFFT_ERROR_ARGUMENT, error);
  double ratio = job->values[NUFFT_JOB_UPSAMPFAC].real;
  if (status || !job->values[NUFFT_JOB_SPREAD_ONLY].integer || ratio == 0 || ratio > 1)
    return status;
  return job_fail(error, NUFFT_ERROR_ARGUMENT, "upsampfac is %g, but must be above 1", ratio);
}

// For a flag that needs modes.
static int check_periodic(const job *job, int flag, const char *what, job_error *error) {
  const job_value *values = job->values;
  if (!values[flag].integer ||
      (values[NUFFT_JOB_TYPE].integer != 3 && !values[NUFFT_JOB_SPREAD_ONLY].integer))
    return NUFFT_OK;
  return job_fail(error, NUFFT_ERROR_ARGUMENT,
                  "%s must be of type 1 or 2, and not in spread-only mode", what);
}

static int check_parameters(const job *job, job_error *error) {
  int status = job_check_range(job, NUFFT_JOB_TYPE, 1, 3, NUFFT_ERROR_ARGUMENT, error);
  if (!status) status = job_check_range(job, NUFFT_JOB_DIM, 1, 3, NUFFT_ERROR_ARGUMENT, error);
  if (!status) status = job_check_range(job, NUFFT_JOB_MODEORD, 0, 1, NUFFT_ERROR_ARGUMENT, error);
  if (!status)
    status = job_check_range(job, NUFFT_JOB_VECTORS, 1, INT32_MAX, NUFFT_ERROR_SIZE, error);
  if (!status)
    status = job_check_range(job, NUFFT_JOB_POINTS, 0, NUFFT_MAX_POINTS, NUFFT_ERROR_SIZE, error);
  if (!status) status = check_spread_only(job, error);
  if (!status) status = check_periodic(job, NUFFT_JOB_RAGGED, "a ragged batch", error);
  if (!status) status = check_periodic(job, NUFFT_JOB_REAL, "a transform of real data", error);
  if (!status) status = job_check_magnitude(job, NUFFT_JOB_TOL, error);
  if (status) return status;
  if (job->values[NUFFT_JOB_TYPE].integer != 3) return check_modes(job, error);
  return job_check_range(job, NUFFT_JOB_TARGETS, 0, NUFFT_MAX_POINTS, NUFFT_ERROR_SIZE, error);
}

static int add_coordinates(job *job, const nufft_parameters *p, job_error *error) {
  int status = NUFFT_OK;
  for (int set = 0; set < (p->type == 3 ? 2 : 1); set++)
    for (int axis = 0; axis < p->dim && !status; axis++) {
      job_array array = {.name = nufft_coordinate_names[3 * set + axis],
                         .element = p->single ? JOB_FLOAT32 : JOB_FLOAT64,
                         .rank = 1,
                         .shape = {set ? p->targets : p->points}};
      status = job_add_array(job, array, error);
    }
  job_array offsets = {.name = "offsets",
                       .element = JOB_UINT64,
                       .rank = 1,
                       .shape = {p->vectors + 1},
                       .setting = true};
  return status || !p->ragged ? status : job_add_array(job, offsets, error);
}

job_array nufft_job_points_array(const nufft_parameters *p, bool output) {
  static const job_element elements[2][2] = {{JOB_COMPLEX128, JOB_COMPLEX64},
                                             {JOB_FLOAT64, JOB_FLOAT32}};
  return (job_array){.name = "c",
                     .element = elements[p->real][p->single],
                     .rank = 2,
                     .shape = {p->ragged ? 1 : p->vectors, p->points},
                     .output = output};
}

job_array nufft_job_modes_array(const nufft_parameters *p, const char *name, int64_t vectors,
                                bool output) {
  job_array array = {.name = name,
                     .element = p->single ? JOB_COMPLEX64 : JOB_COMPLEX128,
                     .rank = p->type == 3 ? 2 : 1 + p->dim,
                     .shape = {vectors, p->targets},
                     .output = output};
  for (int axis = 0; p->type != 3 && axis < p->dim; axis++)
    array.shape[p->dim - axis] = nufft_axis_entries(p, axis);
  return array;
}

static int add_values(job *job, const nufft_parameters *p, job_error *error) {
  if (job->values[NUFFT_JOB_ACTION].integer != SOLVER_TRANSFORM)
    return solver_job_add_arrays(job, error);
  job_array c = nufft_job_points_array(p, (p->type == 2) != p->adjoint);
  job_array f = nufft_job_modes_array(p, "f", p->vectors, !c.output);
  int status = job_add_array(job, c.output ? f : c, error);
  return status ? status : job_add_array(job, c.output ? c : f, error);
}

static int check(job *job, job_error *error) {
  int status = check_parameters(job, error);
  if (!status) status = solver_job_check(job, error);
  if (status) return status;
  nufft_parameters p = nufft_job_parameters(job);
  if (job->verb != JOB_APPLY) status = add_coordinates(job, &p, error);
  int coordinates = job->array_count;
  if (!status) status = add_values(job, &p, error);
  if (status) return status;
  // Binding lists no values, but has checked that they could exist.
  if (job->verb == JOB_BIND) job->array_count = coordinates;
  double asked = job->values[NUFFT_JOB_TOL].real;
  if (asked >= p.tol) return NUFFT_OK;
  return job_fail(error, NUFFT_WARNING_TOLERANCE,
                  "tol is %g, below the %s precision floor; the transform runs at %g", asked,
                  precisions[p.single], p.tol);
}

const job_operator nufft_job_operator = {.id = JOB_OPERATOR_NUFFT,
                                         .name = "nufft",
                                         .parameters = parameter_rows,
                                         .parameter_count = NUFFT_JOB_PARAMETER_COUNT,
                                         .check = check};

int nufft_job_make(job *job, job_verb verb, const nufft_parameters *p, job_error *error) {
  job_init(job, &nufft_job_operator, verb);
  job_set_integer(job, NUFFT_JOB_TYPE, p->type);
  job_set_integer(job, NUFFT_JOB_DIM, p->dim);
  job_set_integer(job, NUFFT_JOB_PRECISION, p->single ? NUFFT_JOB_SINGLE : NUFFT_JOB_DOUBLE);
  job_set_real(job, NUFFT_JOB_TOL, p->tol);
  job_set_integer(job, NUFFT_JOB_POINTS, p->points);
  job_set_integer(job, NUFFT_JOB_SIGN, p->sign);
  job_set_integer(job, NUFFT_JOB_VECTORS, p->vectors);
  job_set_integer(job, NUFFT_JOB_MODEORD, p->modeord);
  job_set_integer(job, NUFFT_JOB_ADJOINT, p->adjoint);
  if (p->ragged) job_set_integer(job, NUFFT_JOB_RAGGED, 1);
  if (p->real) job_set_integer(job, NUFFT_JOB_REAL, 1);
  if (p->spread_only && p->type != 3) {
    job_set_integer(job, NUFFT_JOB_SPREAD_ONLY, p->spread_only);
    job_set_real(job, NUFFT_JOB_UPSAMPFAC, p->upsampfac);
  }
  if (p->type == 3) {
    job_set_integer(job, NUFFT_JOB_TARGETS, p->targets);
  } else {
    job_value *modes = &job->values[NUFFT_JOB_MODES];
    modes->given = true;
    for (; modes->count < p->dim && modes->count < 3; modes->count++)
      modes->sizes[modes->count] = p->modes[modes->count];
  }
  return job_check(job, error);
}

void nufft_job_set_points(job *job, const void *const coordinates[6]) {
  for (int i = 0; i < 6; i++) job_set_data(job, nufft_coordinate_names[i], coordinates[i]);
}

void nufft_job_set_values(job *job, const void *c, const void *f) {
  job_set_data(job, "c", c);
  job_set_data(job, "f", f);
}

nufft_parameters nufft_job_parameters(const job *job) {
  const job_value *values = job->values;
  nufft_parameters p = {.type = (int)values[NUFFT_JOB_TYPE].integer,
                        .dim = (int)values[NUFFT_JOB_DIM].integer,
                        .single = values[NUFFT_JOB_PRECISION].integer == NUFFT_JOB_SINGLE,
                        .modes = {1, 1, 1},
                        .points = values[NUFFT_JOB_POINTS].integer,
                        .vectors = values[NUFFT_JOB_VECTORS].integer,
                        .sign = values[NUFFT_JOB_SIGN].integer >= 0 ? 1 : -1,
                        .modeord = (int)values[NUFFT_JOB_MODEORD].integer,
                        .adjoint = values[NUFFT_JOB_ADJOINT].integer != 0,
                        .ragged = values[NUFFT_JOB_RAGGED].integer != 0,
                        .real = values[NUFFT_JOB_REAL].integer != 0};
  p.spread_only = p.type == 3 ? 0 : (int)values[NUFFT_JOB_SPREAD_ONLY].integer;
  p.upsampfac = values[NUFFT_JOB_UPSAMPFAC].real ? values[NUFFT_JOB_UPSAMPFAC].real : 2;
  double floor = p.single ? NUFFT_FLOOR_SINGLE : NUFFT_FLOOR_DOUBLE;
  p.tol = fmax(values[NUFFT_JOB_TOL].real, p.spread_only ? 0 : floor);
  if (p.type == 3) p.targets = values[NUFFT_JOB_TARGETS].integer;
  for (int axis = 0; p.type != 3 && axis < p.dim; axis++)
    p.modes[axis] = values[NUFFT_JOB_MODES].sizes[axis];
  return p;
}
