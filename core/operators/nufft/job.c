#include "core/operators/nufft/job.h"

#include "core/job/read.h"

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
};

static int check_modes(const job *job, error_record *error) {
  const job_value *modes = &job->values[NUFFT_JOB_MODES];
  int dim = (int)job->values[NUFFT_JOB_DIM].integer;
  if (modes->count != dim)
    return error_past_limit(error, NUFFT_ERROR_ARGUMENT, "modes", dim,
                            "has %d entries, but the transform is %d-dimensional", modes->count,
                            dim);
  for (int axis = 0; axis < dim; axis++) {
    int64_t size = modes->sizes[axis];
    if (size < 0 || size > NUFFT_MAX_AXIS_MODES)
      return error_refuse_entry(error, size < 0 ? NUFFT_ERROR_ARGUMENT : NUFFT_ERROR_SIZE, "modes",
                                axis, size < 0 ? 0 : (double)NUFFT_MAX_AXIS_MODES,
                                "is %lld, but must be from 0 to %lld", (long long)size,
                                (long long)NUFFT_MAX_AXIS_MODES);
  }
  return NUFFT_OK;
}

static int check_spread_only(const job *job, error_record *error) {
  double ratio = job->values[NUFFT_JOB_UPSAMPFAC].real;
  if (!job->values[NUFFT_JOB_SPREAD_ONLY].integer || ratio == 0 || ratio > 1) return NUFFT_OK;
  return error_past_limit(error, NUFFT_ERROR_ARGUMENT, "upsampfac", 1, "is %g, but must be above 1",
                          ratio);
}

// For a flag that needs modes.
static int check_periodic(const job *job, int flag, const char *what, error_record *error) {
  const job_value *values = job->values;
  if (!values[flag].integer ||
      (values[NUFFT_JOB_TYPE].integer != 3 && !values[NUFFT_JOB_SPREAD_ONLY].integer))
    return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_ARGUMENT,
                     "%s must be of type 1 or 2, and not in spread-only mode", what);
}

static int check_parameters(const job *job, error_record *error) {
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

static int add_coordinates(job *job, const nufft_problem *p, error_record *error) {
  int status = NUFFT_OK;
  for (int set = 0; set < (p->type == 3 ? 2 : 1); set++)
    for (int axis = 0; axis < p->dim && !status; axis++) {
      job_array array = {.name = nufft_coordinate_names[3 * set + axis],
                         .element = p->single ? NUFFT_FLOAT32 : NUFFT_FLOAT64,
                         .rank = 1,
                         .shape = {set ? p->targets : p->points},
                         .lasting = true,
                         .exact = true};
      status = job_add_array(job, array, error);
    }
  job_array offsets = {.name = "offsets",
                       .element = NUFFT_UINT64,
                       .rank = 1,
                       .shape = {p->vectors + 1},
                       .lasting = true,
                       .setting = true};
  return status || !p->ragged ? status : job_add_array(job, offsets, error);
}

static job_array points_array(const nufft_problem *p) {
  nufft_type part = p->single ? NUFFT_FLOAT32 : NUFFT_FLOAT64;
  return (job_array){.name = "c",
                     .element = p->real ? part : element_pair(part),
                     .rank = 2,
                     .shape = {p->ragged ? 1 : p->vectors, p->points},
                     .stacked = true};
}

static job_array modes_array(const nufft_problem *p) {
  job_array array = {.name = "f",
                     .element = p->single ? NUFFT_COMPLEX64 : NUFFT_COMPLEX128,
                     .rank = p->type == 3 ? 2 : 1 + p->dim,
                     .shape = {p->vectors, p->targets},
                     .stacked = true};
  for (int axis = 0; p->type != 3 && axis < p->dim; axis++)
    array.shape[p->dim - axis] = nufft_axis_entries(p, axis);
  return array;
}

static int check(job *job, error_record *error) {
  int status = check_parameters(job, error);
  if (status) return status;
  nufft_problem p = nufft_job_problem(job);
  bool to_points = (p.type == 2) != p.adjoint;
  job_array output = to_points ? points_array(&p) : modes_array(&p);
  output.output = true;
  status = add_coordinates(job, &p, error);
  if (!status) status = job_add_array(job, to_points ? modes_array(&p) : points_array(&p), error);
  if (!status) status = job_add_array(job, output, error);
  double asked = job->values[NUFFT_JOB_TOL].real;
  if (status || asked >= p.tol) return status;
  return error_past_limit(error, NUFFT_WARNING_TOLERANCE, "tol", p.tol,
                          "is %g, below the %s precision floor; the transform runs at %g", asked,
                          precisions[p.single], p.tol);
}

static int linop(const job *job, bool for_geometry, job_linop *linop, error_record *error) {
  nufft_problem p = nufft_job_problem(job);
  if (p.adjoint || p.spread_only)
    return error_refuse(error, NUFFT_ERROR_ARGUMENT, p.adjoint ? "adjoint" : "spread_only",
                        "is set, but does not apply to the least-squares calls");
  if (p.ragged || p.real)
    return error_raise(error, NUFFT_ERROR_ARGUMENT, "%s, which the least-squares calls do not take",
                       p.ragged ? "the points are a ragged batch" : "the plan is for real data");
  if (for_geometry ? p.type == 3 : p.type != 2)
    return error_raise(error, NUFFT_ERROR_ARGUMENT,
                       "the plan is of type %d, but must be of type %s", p.type,
                       for_geometry ? "1 or 2 for density weights"
                                    : "2 for weights, the normal operator and solving");
  *linop = (job_linop){.domain = modes_array(&p), .range = points_array(&p), .tolerance = p.tol};
  return NUFFT_OK;
}

const job_operator nufft_job_operator = {.id = JOB_OPERATOR_NUFFT,
                                         .name = "nufft",
                                         .parameters = parameter_rows,
                                         .parameter_count = NUFFT_JOB_PARAMETER_COUNT,
                                         .infer = nufft_job_infer,
                                         .check = check,
                                         .linop = linop};

void nufft_job_build(job_builder *job, nufft_verb verb, const nufft_problem *p) {
  builder_start(job, nufft_job_operator.name, verb);
  builder_add(job, nufft_integer("type", p->type));
  builder_add(job, nufft_integer("dim", p->dim));
  builder_add(job, nufft_text("precision", precisions[p->single]));
  builder_add(job, nufft_real("tol", p->tol));
  builder_add(job, nufft_integer("points", p->points));
  builder_add(job, nufft_integer("sign", p->sign));
  builder_add(job, nufft_integer("vectors", p->vectors));
  builder_add(job, nufft_integer("modeord", p->modeord));
  builder_add(job, nufft_integer("adjoint", p->adjoint));
  if (p->ragged) builder_add(job, nufft_integer("ragged", 1));
  if (p->real) builder_add(job, nufft_integer("real", 1));
  if (p->spread_only && p->type != 3) {
    builder_add(job, nufft_integer("spread_only", p->spread_only));
    builder_add(job, nufft_real("upsampfac", p->upsampfac));
  }
  builder_add(job, p->type == 3
                       ? nufft_integer("targets", p->targets)
                       : nufft_sizes("modes", p->dim >= 0 && p->dim <= 3 ? p->dim : 0, p->modes));
}

void nufft_job_build_points(job_builder *job, const nufft_problem *p,
                            const void *const coordinates[6]) {
  for (int i = 0; i < (p->type == 3 ? 6 : 3); i++)
    if (i % 3 < p->dim) builder_add_data(job, nufft_coordinate_names[i], coordinates[i]);
}

int nufft_job_make(job *job, nufft_verb verb, const nufft_problem *problem, error_record *error) {
  job_builder built;
  nufft_job_build(&built, verb == NUFFT_APPLY ? NUFFT_BIND : verb, problem);
  int status = job_read(&built.job, NULL, job, error);
  if (is_error(status) || verb != NUFFT_APPLY) return status;
  job->verb = verb;
  return job_check(job, error);
}

nufft_problem nufft_job_problem(const job *job) {
  const job_value *values = job->values;
  int type = (int)values[NUFFT_JOB_TYPE].integer;
  bool single = values[NUFFT_JOB_PRECISION].integer == NUFFT_JOB_SINGLE;
  int spread_only = type == 3 ? 0 : (int)values[NUFFT_JOB_SPREAD_ONLY].integer;
  double tol = values[NUFFT_JOB_TOL].real, upsampfac = values[NUFFT_JOB_UPSAMPFAC].real;
  double floor = spread_only ? 0 : single ? NUFFT_FLOOR_SINGLE : NUFFT_FLOOR_DOUBLE;
  const int64_t *modes = values[NUFFT_JOB_MODES].sizes;
  int dim = (int)values[NUFFT_JOB_DIM].integer, axes = type == 3 ? 0 : dim;
  return (nufft_problem){
      .type = type,
      .dim = dim,
      .single = single,
      .tol = tol > floor ? tol : floor,
      .modes = {axes > 0 ? modes[0] : 1, axes > 1 ? modes[1] : 1, axes > 2 ? modes[2] : 1},
      .points = values[NUFFT_JOB_POINTS].integer,
      .targets = type == 3 ? values[NUFFT_JOB_TARGETS].integer : 0,
      .vectors = values[NUFFT_JOB_VECTORS].integer,
      .sign = values[NUFFT_JOB_SIGN].integer >= 0 ? 1 : -1,
      .modeord = (int)values[NUFFT_JOB_MODEORD].integer,
      .adjoint = values[NUFFT_JOB_ADJOINT].integer != 0,
      .spread_only = spread_only,
      .upsampfac = upsampfac ? upsampfac : 2,
      .ragged = values[NUFFT_JOB_RAGGED].integer != 0,
      .real = values[NUFFT_JOB_REAL].integer != 0};
}
