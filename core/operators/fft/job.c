#include "core/operators/fft/job.h"

static const job_parameter parameter_rows[FFT_JOB_PARAMETER_COUNT] = {
    GRID_JOB_PARAMETERS,
    [FFT_JOB_REAL] = {"real", JOB_FLAG},
    [FFT_JOB_NORMALIZE] = {"normalize", JOB_FLAG},
    [FFT_JOB_COMPONENTS] = {"components", JOB_INTEGER, .fallback = 1},
};

static int add_array(job *job, bool output, job_error *error) {
  const job_value *shape = &job->values[GRID_JOB_SHAPE];
  bool real = job->values[FFT_JOB_REAL].integer;
  bool spectrum = output != (job->values[GRID_JOB_INVERSE].integer != 0);
  job_element type = grid_job_type(job);
  job_array array = {.name = output ? "output" : "input",
                     .element = real && !spectrum ? type : job_element_pair(type),
                     .rank = 1,
                     .shape = {job->values[GRID_JOB_BATCH].integer},
                     .output = output};
  for (int axis = 0; axis < shape->count; axis++) array.shape[array.rank++] = shape->sizes[axis];
  if (real && spectrum) array.shape[shape->count] = array.shape[shape->count] / 2 + 1;
  int64_t components = job->values[FFT_JOB_COMPONENTS].integer;
  if (components > 1) array.shape[array.rank++] = components;
  return job_add_array(job, array, error);
}

static int check(job *job, job_error *error) {
  enum {
    WIDE = 1 << JOB_FLOAT64 | 1 << JOB_FLOAT32,
    NARROW = 1 << JOB_FLOAT16 | 1 << JOB_BFLOAT16
  };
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
                                       .check = check};
