#include "core/operators/fft/job.h"

static const job_parameter parameter_rows[FFT_JOB_PARAMETER_COUNT] = {
    GRID_JOB_PARAMETERS,
    [FFT_JOB_REAL] = {"real", JOB_FLAG},
    [FFT_JOB_NORMALIZE] = {"normalize", JOB_FLAG},
    [FFT_JOB_COMPONENTS] = {"components", JOB_INTEGER, .fallback = 1},
    [FFT_JOB_DIM] = {"dim", JOB_INTEGER, .hint = true},
    [FFT_JOB_LENGTH] = {"length", JOB_INTEGER, .hint = true},
};

enum {
  WIDE = 1 << NUFFT_FLOAT64 | 1 << NUFFT_FLOAT32,
  NARROW = 1 << NUFFT_FLOAT16 | 1 << NUFFT_BFLOAT16
};

static int check_dim(const job *job, error_record *error) {
  int axes = job->values[GRID_JOB_SHAPE].count;
  return job_check_range(job, FFT_JOB_DIM, axes ? axes : 1, axes ? axes : 3, NUFFT_ERROR_ARGUMENT,
                         error);
}

static int infer(job *job, job_inference *given, error_record *error) {
  int status = given->stated[FFT_JOB_DIM] ? check_dim(job, error) : NUFFT_OK;
  const nufft_array *input = infer_find_shaped(given, "input");
  if (status || !input) return status;
  const job_value *values = job->values;
  nufft_type part = element_part(input->type);
  if (NARROW >> part & 1 && values[FFT_JOB_REAL].integer) part = NUFFT_FLOAT32;
  infer_integer(job, given, GRID_JOB_TYPE, element_is_integer(part) ? NUFFT_FLOAT64 : part);

  int inner = values[FFT_JOB_COMPONENTS].integer > 1, dim = values[GRID_JOB_SHAPE].count;
  if (given->stated[FFT_JOB_DIM]) {
    dim = (int)values[FFT_JOB_DIM].integer;
  } else if (!given->stated[GRID_JOB_SHAPE]) {
    status = infer_require_rank(input, 1 + inner, 3 + inner, error);
    dim = input->rank - inner;
  }
  if (!status) status = infer_stack(job, given, GRID_JOB_BATCH, input, dim + inner, error);
  if (status || given->stated[GRID_JOB_SHAPE]) return status;
  job_set_sizes(job, GRID_JOB_SHAPE, dim, input->shape + input->rank - inner - dim);
  int64_t *last = &job->values[GRID_JOB_SHAPE].sizes[dim - 1];
  if (values[FFT_JOB_REAL].integer && values[GRID_JOB_INVERSE].integer)
    *last = infer_real_length(*last);
  if (given->stated[FFT_JOB_LENGTH]) *last = values[FFT_JOB_LENGTH].integer;
  return NUFFT_OK;
}

static int add_array(job *job, bool output, error_record *error) {
  const job_value *shape = &job->values[GRID_JOB_SHAPE];
  bool real = job->values[FFT_JOB_REAL].integer;
  bool spectrum = output != (job->values[GRID_JOB_INVERSE].integer != 0);
  nufft_type type = grid_job_type(job);
  job_array array = {.name = output ? "output" : "input",
                     .element = real && !spectrum ? type : element_pair(type),
                     .rank = 1,
                     .shape = {job->values[GRID_JOB_BATCH].integer},
                     .stacked = true,
                     .point_width = job->values[FFT_JOB_COMPONENTS].integer,
                     .output = output};
  for (int axis = 0; axis < shape->count; axis++) array.shape[array.rank++] = shape->sizes[axis];
  if (real && spectrum) array.shape[shape->count] = array.shape[shape->count] / 2 + 1;
  if (array.point_width > 1) array.shape[array.rank++] = array.point_width;
  return job_add_array(job, array, error);
}

static int check(job *job, error_record *error) {
  grid_limits limits = {"the FFT", 3, WIDE | NARROW, false};
  if (job->values[FFT_JOB_REAL].integer)
    limits = (grid_limits){"the real FFT", 3, WIDE, false};
  else if (NARROW >> grid_job_type(job) & 1)
    limits = (grid_limits){"a 16-bit FFT", 3, NARROW, true};
  int status = grid_job_check(job, limits, error);
  if (!status)
    status = job_check_range(job, FFT_JOB_COMPONENTS, 1, INT32_MAX, NUFFT_ERROR_SIZE, error);
  if (!status) status = add_array(job, false, error);
  return status ? status : add_array(job, true, error);
}

const job_operator fft_job_operator = {.id = JOB_OPERATOR_FFT,
                                       .name = "fft",
                                       .parameters = parameter_rows,
                                       .parameter_count = FFT_JOB_PARAMETER_COUNT,
                                       .infer = infer,
                                       .check = check};
