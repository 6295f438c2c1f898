#include "core/grid/job.h"

#include "core/grid/rows.h"

#include <stdio.h>

static int refuse_type(const job *job, grid_limits limits, job_error *error) {
  char names[128] = "";
  int used = 0;
  for (unsigned left = limits.types; left; left &= left - 1) {
    const char *joint = !used ? "" : left & (left - 1) ? ", " : " or ";
    used += snprintf(names + used, sizeof names - (size_t)used, "%s%s", joint,
                     job_element_names[__builtin_ctz(left)]);
  }
  return job_fail(error, NUFFT_ERROR_ARGUMENT, "type is %s, but %s takes %s",
                  job_element_name(grid_job_type(job)), limits.name, names);
}

static int check_length(long long length, grid_limits limits, job_error *error) {
  if (length < 1 || length > 1LL << GRID_MAX_BITS)
    return job_fail(error, length < 1 ? NUFFT_ERROR_ARGUMENT : NUFFT_ERROR_SIZE,
                    "the length is %lld, but must be from 1 to 2^%d", length, GRID_MAX_BITS);
  if (limits.powers_of_two && length & (length - 1))
    return job_fail(error, NUFFT_ERROR_SIZE, "the length is %lld, but %s needs a power of two",
                    length, limits.name);
  return NUFFT_OK;
}

int grid_job_check(const job *job, grid_limits limits, job_error *error) {
  if (job->verb != JOB_RUN)
    return job_fail(error, NUFFT_ERROR_ARGUMENT, "%s has nothing to bind, so it can only be run",
                    limits.name);
  if (!(limits.types >> grid_job_type(job) & 1)) return refuse_type(job, limits, error);
  const job_value *shape = &job->values[GRID_JOB_SHAPE];
  if (shape->count < 1 || shape->count > limits.dim)
    return job_fail(error, NUFFT_ERROR_ARGUMENT, "shape has %d axes, but %s takes %s", shape->count,
                    limits.name, limits.dim == 1 ? "one" : "1 to 3");
  int status =
      job_check_range(job, GRID_JOB_BATCH, 1, JOB_MAX_ARRAY_BYTES, NUFFT_ERROR_SIZE, error);
  for (int axis = 0; axis < shape->count && !status; axis++)
    status = check_length(shape->sizes[axis], limits, error);
  return status;
}

int grid_job_add_arrays(job *job, job_error *error) {
  job_array array = {
      .name = "input",
      .element = grid_job_type(job),
      .rank = 2,
      .shape = {job->values[GRID_JOB_BATCH].integer, job->values[GRID_JOB_SHAPE].sizes[0]}};
  int status = job_add_array(job, array, error);
  array.name = "output";
  array.output = true;
  return status ? status : job_add_array(job, array, error);
}

int grid_job_allow_in_place(job *job, job_error *error) {
  const job_array *input = &job->arrays[job->array_count - 2], *output = input + 1;
  job->in_place = true;
  // Arrays of two types never line up, so their operator goes through its workspace.
  if (input->element != output->element ||
      (input->strides.row == output->strides.row && input->strides.point == output->strides.point))
    return NUFFT_OK;
  return job_fail(error, NUFFT_ERROR_ARGUMENT,
                  "input and output overlap: in place, they must have the same strides");
}

void grid_job_set_data(job *job, const void *input, void *output) {
  job->arrays[job->array_count - 2].data = (void *)input;
  job->arrays[job->array_count - 1].data = output;
}
