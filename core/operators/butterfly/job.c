#include "core/operators/butterfly/job.h"

#include <stddef.h>

static const char *const kinds[] = {"hadamard", "matrix", "subset", "superset", NULL};

static const job_parameter parameter_rows[BUTTERFLY_JOB_PARAMETER_COUNT] = {
    GRID_JOB_PARAMETERS,
    [BUTTERFLY_JOB_KIND] = {"kind", JOB_CHOICE, .required = true, .choices = kinds},
    [BUTTERFLY_JOB_NORMALIZE] = {"normalize", JOB_FLAG},
    [BUTTERFLY_JOB_MATRIX_COUNT] = {"matrix_count", JOB_INTEGER, .fallback = 1},
};

static int add_matrices(job *job, job_error *error) {
  long long count = job->values[BUTTERFLY_JOB_MATRIX_COUNT].integer;
  if (count != 1 && count != grid_job_bits(job))
    return job_fail(
        error, NUFFT_ERROR_SIZE,
        "there are %lld matrices, but there must be 1, or one for each of the %d stages", count,
        grid_job_bits(job));
  job_array matrices = {.name = "matrices",
                        .element = JOB_FLOAT64,
                        .rank = 3,
                        .shape = {count, 2, 2},
                        .setting = true};
  return job_add_array(job, matrices, error);
}

static int check(job *job, job_error *error) {
  enum { REALS = 1 << JOB_FLOAT64 | 1 << JOB_FLOAT32 | 1 << JOB_FLOAT16 | 1 << JOB_BFLOAT16 };
  static const grid_limits limits[] = {
      [BUTTERFLY_JOB_HADAMARD] = {"the Walsh-Hadamard transform", 1, REALS, true},
      [BUTTERFLY_JOB_MATRIX] = {"the 2x2 butterfly", 1, REALS, true},
      [BUTTERFLY_JOB_SUBSET] = {"the zeta transform", 1, 1 << JOB_UINT32, true},
      [BUTTERFLY_JOB_SUPERSET] = {"the zeta transform", 1, 1 << JOB_UINT32, true}};
  int64_t kind = job->values[BUTTERFLY_JOB_KIND].integer;
  if (kind != BUTTERFLY_JOB_HADAMARD && job->values[BUTTERFLY_JOB_NORMALIZE].integer)
    return job_fail(error, NUFFT_ERROR_ARGUMENT, "normalize does not apply to %s",
                    limits[kind].name);
  int status = grid_job_check(job, limits[kind], error);
  if (!status && kind == BUTTERFLY_JOB_MATRIX) status = add_matrices(job, error);
  return status ? status : grid_job_add_arrays(job, error);
}

const job_operator butterfly_job_operator = {.id = JOB_OPERATOR_BUTTERFLY,
                                             .name = "butterfly",
                                             .parameters = parameter_rows,
                                             .parameter_count = BUTTERFLY_JOB_PARAMETER_COUNT,
                                             .check = check};
