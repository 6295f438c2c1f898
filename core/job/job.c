#include "core/job/job.h"

#include <math.h>
#include <string.h>

#define ROW(NAME, name) &name##_job_operator,
static const job_operator *const operators[] = {JOB_OPERATORS(ROW)};

const job_operator *job_operator_find(const char *name) {
  for (int i = 0; i < JOB_OPERATOR_COUNT; i++)
    if (strcmp(operators[i]->name, name) == 0) return operators[i];
  return NULL;
}

void job_init(job *job, const job_operator *op, job_verb verb) {
  *job = (struct job){.op = op, .verb = verb};
  for (int i = 0; i < op->parameter_count; i++) job->values[i].integer = op->parameters[i].fallback;
}

void job_init_apply(job *job, const struct job *bound) {
  *job = (struct job){.op = bound->op, .verb = JOB_APPLY};
  memcpy(job->values, bound->values, sizeof job->values);
}

void job_set_integer(job *job, int parameter, int64_t value) {
  job->values[parameter] = (job_value){.given = true, .integer = value};
}

void job_set_real(job *job, int parameter, double value) {
  job->values[parameter] = (job_value){.given = true, .real = value};
}

int job_check(job *job, job_error *error) {
  const job_operator *op = job->op;
  job->array_count = 0;
  for (int i = 0; i < op->parameter_count; i++)
    if (op->parameters[i].required && !job->values[i].given)
      return job_fail(error, NUFFT_ERROR_ARGUMENT, "%s needs the parameter %s", op->name,
                      op->parameters[i].name);
  return op->check(job, error);
}

int job_check_data(const job *job, job_error *error) {
  for (int i = 0; i < job->array_count; i++) {
    const job_array *array = &job->arrays[i];
    if (array->bytes > 0 && !array->data)
      return job_fail(error, NUFFT_ERROR_ARGUMENT, "%s is NULL, but must hold %lld %s values",
                      array->name,
                      (long long)(job_dense_bytes(array) / job_element_bytes(array->element)),
                      job_element_name(array->element));
  }
  return NUFFT_OK;
}

job_array *job_find_array(job *job, const char *name) {
  for (int i = 0; i < job->array_count; i++)
    if (strcmp(job->arrays[i].name, name) == 0) return &job->arrays[i];
  return NULL;
}

void job_set_data(job *job, const char *name, const void *data) {
  job_array *array = job_find_array(job, name);
  if (array) array->data = (void *)data;
}

int job_add_array(job *job, job_array array, job_error *error) {
  // A double cannot overflow here, and is exact up to the limit.
  double bytes = (double)job_element_bytes(array.element);
  for (int i = 0; i < array.rank; i++) bytes *= (double)array.shape[i];
  if (bytes > (double)JOB_MAX_ARRAY_BYTES)
    return job_fail(error, NUFFT_ERROR_SIZE, "%s would take %s; the limit for one array is %s",
                    array.name, job_format_bytes(bytes).text,
                    job_format_bytes((double)JOB_MAX_ARRAY_BYTES).text);
  array.bytes = (int64_t)bytes;
  job->arrays[job->array_count++] = array;
  return NUFFT_OK;
}

int job_check_range(const job *job, int parameter, int64_t lowest, int64_t highest, int code,
                    job_error *error) {
  int64_t value = job->values[parameter].integer;
  if (value >= lowest && value <= highest) return NUFFT_OK;
  return job_fail(error, value < lowest ? NUFFT_ERROR_ARGUMENT : code,
                  "%s is %lld, but must be from %lld to %lld", job->op->parameters[parameter].name,
                  (long long)value, (long long)lowest, (long long)highest);
}

int job_check_magnitude(const job *job, int parameter, job_error *error) {
  double value = job->values[parameter].real;
  if (value >= 0 && isfinite(value)) return NUFFT_OK;
  return job_fail(error, NUFFT_ERROR_ARGUMENT, "%s is %g, but must be finite and not negative",
                  job->op->parameters[parameter].name, value);
}

int64_t job_dense_bytes(const job_array *array) {
  int64_t bytes = job_element_bytes(array->element);
  for (int i = 0; i < array->rank; i++) bytes *= array->shape[i];
  return bytes;
}

int job_check_overlap(const job *job, job_error *error) {
  const job_array *input = &job->arrays[job->array_count - 2], *output = input + 1;
  if (!job_arrays_overlap(input, output) || (job->in_place && input->data == output->data))
    return NUFFT_OK;
  return job_fail(error, NUFFT_ERROR_ARGUMENT, "%s at %p and %s at %p overlap", input->name,
                  input->data, output->name, output->data);
}

bool job_arrays_overlap(const job_array *a, const job_array *b) {
  uintptr_t a_start = (uintptr_t)a->data, b_start = (uintptr_t)b->data;
  return a->bytes > 0 && b->bytes > 0 && a_start < b_start + (uintptr_t)b->bytes &&
         b_start < a_start + (uintptr_t)a->bytes;
}
