// The NUFFT's parameters that follow from the caller's arrays.
#include "core/job/infer.h"
#include "core/operators/nufft/job.h"

#include <string.h>

static int infer_count(job *job, const job_inference *given, int parameter, const char *name,
                       int64_t spare, error_record *error) {
  const nufft_array *array = infer_find_shaped(given, name);
  int status = array ? infer_require_rank(array, 1, 1, error) : NUFFT_OK;
  if (array && !status) infer_integer(job, given, parameter, array->shape[0] - spare);
  return status;
}

// Whichever of these three the caller lists first, so that a mismatch is blamed on the later one.
static const char *first_listed(const job_inference *given, const char *const names[3]) {
  for (int i = 0; i < given->given->array_count; i++)
    for (int axis = 0; axis < 3; axis++)
      if (strcmp(given->given->arrays[i].name, names[axis]) == 0) return names[axis];
  return names[0];
}

static int infer_points(job *job, const job_inference *given, error_record *error) {
  int dim = 0;
  while (dim < 3 && infer_find(given, nufft_coordinate_names[dim])) dim++;
  if (!dim) dim = job->values[NUFFT_JOB_MODES].count;
  if (dim) infer_integer(job, given, NUFFT_JOB_DIM, dim);
  if (infer_find(given, "offsets")) infer_integer(job, given, NUFFT_JOB_RAGGED, 1);
  infer_integer(job, given, NUFFT_JOB_PRECISION,
                infer_is_single(given, "offsets") ? NUFFT_JOB_SINGLE : NUFFT_JOB_DOUBLE);
  const char *x = first_listed(given, nufft_coordinate_names);
  const char *s = first_listed(given, nufft_coordinate_names + 3);
  int status = infer_count(job, given, NUFFT_JOB_POINTS, x, 0, error);
  if (!status) status = infer_count(job, given, NUFFT_JOB_TARGETS, s, 0, error);
  return status ? status : infer_count(job, given, NUFFT_JOB_VECTORS, "offsets", 1, error);
}

static int infer_modes(job *job, const job_inference *given, int dim, error_record *error) {
  const nufft_array *f = infer_find_shaped(given, "f");
  if (!f || given->stated[NUFFT_JOB_MODES]) return NUFFT_OK;
  int status = infer_require_rank(f, dim, NUFFT_MAX_RANK, error);
  if (status) return status;
  int64_t modes[3] = {0};
  for (int axis = 0; axis < dim; axis++) modes[axis] = f->shape[f->rank - 1 - axis];
  if (job->values[NUFFT_JOB_REAL].integer) modes[0] = infer_real_length(modes[0]);
  job_set_sizes(job, NUFFT_JOB_MODES, dim, modes);
  return NUFFT_OK;
}

int nufft_job_infer(job *job, job_inference *given, error_record *error) {
  const job_value *values = job->values;
  int status = job->verb == NUFFT_APPLY ? NUFFT_OK : infer_points(job, given, error);
  int64_t type = values[NUFFT_JOB_TYPE].integer, dim = values[NUFFT_JOB_DIM].integer;
  // The check will refuse these.
  if (status || type < 1 || type > 3 || dim < 1 || dim > 3) return status;
  // On the wire the default is no targets. Here that would be a transform that writes nothing.
  if (type == 3 && !values[NUFFT_JOB_TARGETS].given && job->verb != NUFFT_APPLY &&
      infer_find(given, "x"))
    return error_refuse(error, NUFFT_ERROR_ARGUMENT, infer_find(given, "s") ? "targets" : "s",
                        "is missing, but type 3 needs it");
  if (type != 3) status = infer_modes(job, given, (int)dim, error);
  if (status) return status;
  bool to_points = (type == 2) != (values[NUFFT_JOB_ADJOINT].integer || given->backwards);
  if (values[NUFFT_JOB_RAGGED].integer) {
    given->stack_rank = !to_points;
    given->stack[0] = values[NUFFT_JOB_VECTORS].integer;
    return NUFFT_OK;
  }
  const nufft_array *input = infer_find_shaped(given, to_points ? "f" : "c");
  int vector_rank = to_points && type != 3 ? (int)dim : 1;
  return input ? infer_stack(job, given, NUFFT_JOB_VECTORS, input, vector_rank, error) : NUFFT_OK;
}
