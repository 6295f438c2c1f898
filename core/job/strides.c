#include "core/job/strides.h"

// Either the rows follow one another, or all their first points come before all their second ones.
static bool are_apart(job_strides strides, int64_t rows, int64_t points) {
  if (strides.point < strides.width || strides.row < strides.width) return false;
  return strides.row >= (points - 1) * strides.point + strides.width ||
         strides.point >= (rows - 1) * strides.row + strides.width;
}

int job_set_strides(job_array *array, nufft_strides given, error_record *error) {
  int64_t width = array->point_width;
  if (!given.batch && !given.element) return NUFFT_OK;
  if (!width)
    return error_refuse(error, NUFFT_ERROR_ARGUMENT, array->name, "has strides, but must be dense");
  if (given.batch < 0 || given.element < 0)
    return error_past_limit(error, NUFFT_ERROR_ARGUMENT, array->name, 0,
                            "has the strides %lld and %lld, but neither may be negative",
                            (long long)given.batch, (long long)given.element);
  int64_t bytes = element_bytes(array->element);
  int64_t rows = array->shape[0], points = array->bytes / bytes / rows / width;
  // Doubles cannot overflow here, and are exact up to the limit. Unused strides are made dense.
  double point = (double)(given.element ? given.element : width);
  double row = given.batch ? (double)given.batch : point * (double)points;
  if (points == 1) point = (double)width;
  if (rows == 1) row = point * (double)points;
  double span = (double)(rows - 1) * row + (double)(points - 1) * point + (double)width;
  if (span * (double)bytes > (double)JOB_MAX_ARRAY_BYTES)
    return error_past_limit(error, NUFFT_ERROR_SIZE, array->name, JOB_MAX_ARRAY_BYTES,
                            "would span more than %s with its strides",
                            format_bytes((double)JOB_MAX_ARRAY_BYTES).text);
  job_strides strides = {(int64_t)row, (int64_t)point, width};
  if (strides.point == width && strides.row == points * width) return NUFFT_OK;
  if (array->output && !are_apart(strides, rows, points))
    return error_refuse(error, NUFFT_ERROR_ARGUMENT, array->name,
                        "may overlap itself: it has %lld transforms of %lld points, with a "
                        "batch stride of %lld and an element stride of %lld",
                        (long long)rows, (long long)points, (long long)strides.row,
                        (long long)strides.point);
  array->strides = strides;
  array->bytes = (int64_t)span * bytes;
  return NUFFT_OK;
}

int job_allow_in_place(job *job, error_record *error) {
  const job_array *input = job_input(job), *output = job_output(job);
  job->in_place = true;
  // Arrays of two types never line up, so their operator goes through its workspace.
  if (input->element != output->element ||
      (input->strides.row == output->strides.row && input->strides.point == output->strides.point))
    return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_ARGUMENT,
                     "input and output overlap: in place, they must have the same strides");
}

// The engine would copy a misaligned array whole, and so write over an output's gaps.
static int check_alignment(const job_array *array, error_record *error) {
  // C aligns a complex number only to its parts.
  int64_t bytes =
      element_bytes(array->strides.width ? array->element : element_part(array->element));
  if ((uintptr_t)array->data % (uintptr_t)bytes == 0) return NUFFT_OK;
  return error_past_limit(error, NUFFT_ERROR_ARGUMENT, array->name, bytes,
                          "is at %p, but must be aligned to %d bytes", array->data, (int)bytes);
}

int job_check_strided(job *job, error_record *error) {
  const job_array *input = job_input(job), *output = job_output(job);
  if (!input || !output || !input->point_width) return NUFFT_OK;
  int status = NUFFT_OK;
  for (int i = 0; i < job->array_count && !status; i++)
    status = check_alignment(&job->arrays[i], error);
  if (!status && input->data == output->data) status = job_allow_in_place(job, error);
  return status ? status : job_check_overlap(job, error);
}
