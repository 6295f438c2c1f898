#include "core/operators/grid/job.h"

#include "core/operators/grid/rows.h"

#include <stdio.h>

static int refuse_type(const job *job, grid_limits limits, error_record *error) {
  char names[128] = "";
  int used = 0;
  for (unsigned left = limits.types; left; left &= left - 1) {
    const char *joint = !used ? "" : left & (left - 1) ? ", " : " or ";
    used += snprintf(names + used, sizeof names - (size_t)used, "%s%s", joint,
                     element_names[__builtin_ctz(left)]);
  }
  return error_refuse(error, NUFFT_ERROR_ARGUMENT, "type", "is %s, but %s takes %s",
                      element_name(grid_job_type(job)), limits.name, names);
}

static int check_length(long long length, grid_limits limits, error_record *error) {
  if (length < 1 || length > 1LL << GRID_MAX_BITS)
    return error_past_limit(error, length < 1 ? NUFFT_ERROR_ARGUMENT : NUFFT_ERROR_SIZE, "",
                            length < 1 ? 1 : 1LL << GRID_MAX_BITS,
                            "the length is %lld, but must be from 1 to 2^%d", length,
                            GRID_MAX_BITS);
  if (limits.powers_of_two && length & (length - 1))
    return error_raise(error, NUFFT_ERROR_SIZE, "the length is %lld, but %s needs a power of two",
                       length, limits.name);
  return NUFFT_OK;
}

int grid_job_infer(job *job, job_inference *given, unsigned types, error_record *error) {
  const nufft_array *input = infer_find_shaped(given, "input");
  if (!input) return NUFFT_OK;
  nufft_type widest = types >> NUFFT_UINT64 & 1 ? NUFFT_UINT64 : (nufft_type)__builtin_ctz(types);
  infer_integer(job, given, GRID_JOB_TYPE, types >> input->type & 1 ? input->type : (int)widest);
  int status = infer_stack(job, given, GRID_JOB_BATCH, input, 1, error);
  if (!status) infer_sizes(job, given, GRID_JOB_SHAPE, 1, &input->shape[input->rank - 1]);
  return status;
}

int grid_job_check(const job *job, grid_limits limits, error_record *error) {
  if (job->verb != NUFFT_RUN)
    return error_raise(error, NUFFT_ERROR_ARGUMENT, "%s has nothing to bind, so it can only be run",
                       limits.name);
  if (!(limits.types >> grid_job_type(job) & 1)) return refuse_type(job, limits, error);
  const job_value *shape = &job->values[GRID_JOB_SHAPE];
  if (shape->count < 1 || shape->count > limits.dim)
    return error_past_limit(error, NUFFT_ERROR_ARGUMENT, "shape", shape->count < 1 ? 1 : limits.dim,
                            "has %d axes, but %s takes %s", shape->count, limits.name,
                            limits.dim == 1 ? "one" : "1 to 3");
  int status =
      job_check_range(job, GRID_JOB_BATCH, 1, JOB_MAX_ARRAY_BYTES, NUFFT_ERROR_SIZE, error);
  for (int axis = 0; axis < shape->count && !status; axis++)
    status = check_length(shape->sizes[axis], limits, error);
  return status;
}

int grid_job_add_arrays(job *job, nufft_type element, error_record *error) {
  job_array array = {
      .name = "input",
      .element = element,
      .stacked = true,
      .point_width = 1,
      .rank = 2,
      .shape = {job->values[GRID_JOB_BATCH].integer, job->values[GRID_JOB_SHAPE].sizes[0]}};
  int status = job_add_array(job, array, error);
  array.name = "output";
  array.output = true;
  return status ? status : job_add_array(job, array, error);
}
