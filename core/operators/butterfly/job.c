#include "core/operators/butterfly/job.h"

#include <stddef.h>

static const char *const kinds[] = {"hadamard", "matrix", "subset", "superset", NULL};

static const job_parameter parameter_rows[BUTTERFLY_JOB_PARAMETER_COUNT] = {
    GRID_JOB_PARAMETERS,
    [BUTTERFLY_JOB_KIND] = {"kind", JOB_CHOICE, .required = true, .choices = kinds},
    [BUTTERFLY_JOB_NORMALIZE] = {"normalize", JOB_FLAG},
    [BUTTERFLY_JOB_MATRIX_COUNT] = {"matrix_count", JOB_INTEGER, .fallback = 1},
    [BUTTERFLY_JOB_COMPLEX] = {"complex", JOB_FLAG},
};

enum { REALS = 1 << NUFFT_FLOAT64 | 1 << NUFFT_FLOAT32 | 1 << NUFFT_FLOAT16 | 1 << NUFFT_BFLOAT16 };
static const grid_limits limits[] = {
    [BUTTERFLY_JOB_HADAMARD] = {"the Walsh-Hadamard transform", 1, REALS, true},
    [BUTTERFLY_JOB_MATRIX] = {"the 2x2 butterfly", 1, REALS, true},
    [BUTTERFLY_JOB_SUBSET] = {"the zeta transform", 1, 1 << NUFFT_UINT32, true},
    [BUTTERFLY_JOB_SUPERSET] = {"the zeta transform", 1, 1 << NUFFT_UINT32, true}};

static int infer(job *job, job_inference *given, error_record *error) {
  const nufft_array *matrices = infer_find_shaped(given, "matrices");
  if (matrices && matrices->rank == 3)
    infer_integer(job, given, BUTTERFLY_JOB_MATRIX_COUNT, matrices->shape[0]);
  unsigned types = limits[job->values[BUTTERFLY_JOB_KIND].integer].types;
  int status = grid_job_infer(job, given, types, error);
  const nufft_array *input = infer_find_shaped(given, "input");
  if (input && element_is_complex(input->type) && types == REALS) {
    infer_integer(job, given, GRID_JOB_TYPE, element_part(input->type));
    infer_integer(job, given, BUTTERFLY_JOB_COMPLEX, 1);
  }
  return status;
}

static int add_matrices(job *job, error_record *error) {
  long long count = job->values[BUTTERFLY_JOB_MATRIX_COUNT].integer;
  if (count != 1 && count != grid_job_bits(job))
    return error_raise(
        error, NUFFT_ERROR_SIZE,
        "there are %lld matrices, but there must be 1, or one for each of the %d stages", count,
        grid_job_bits(job));
  job_array matrices = {.name = "matrices",
                        .element = NUFFT_FLOAT64,
                        .rank = 3,
                        .shape = {count, 2, 2},
                        .setting = true};
  return job_add_array(job, matrices, error);
}

static int check(job *job, error_record *error) {
  int64_t kind = job->values[BUTTERFLY_JOB_KIND].integer;
  if (kind != BUTTERFLY_JOB_HADAMARD && job->values[BUTTERFLY_JOB_NORMALIZE].integer)
    return error_refuse(error, NUFFT_ERROR_ARGUMENT, "normalize", "does not apply to %s",
                        limits[kind].name);
  bool pairs = job->values[BUTTERFLY_JOB_COMPLEX].integer;
  if (pairs && limits[kind].types != REALS)
    return error_refuse(error, NUFFT_ERROR_ARGUMENT, "complex", "does not apply to %s",
                        limits[kind].name);
  int status = grid_job_check(job, limits[kind], error);
  if (!status && kind == BUTTERFLY_JOB_MATRIX) status = add_matrices(job, error);
  nufft_type type = grid_job_type(job);
  return status ? status : grid_job_add_arrays(job, pairs ? element_pair(type) : type, error);
}

const job_operator butterfly_job_operator = {.id = JOB_OPERATOR_BUTTERFLY,
                                             .name = "butterfly",
                                             .parameters = parameter_rows,
                                             .parameter_count = BUTTERFLY_JOB_PARAMETER_COUNT,
                                             .infer = infer,
                                             .check = check};
