#include "server/warm.h"

#include "server/settings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Reads a whole number, which may be written as 1e7, and moves past it.
static bool read_integer(const char **text, int64_t *integer) {
  char *end = NULL;
  double real = strtod(*text, &end);
  if (end == *text || real != floor(real) || fabs(real) > 0x1p53) return false;
  *integer = (int64_t)real;
  *text = end;
  return true;
}

static bool read_value(const job_parameter *parameter, const char *text, job_value *value) {
  *value = (job_value){.given = true};
  char *end = NULL;
  switch (parameter->kind) {
  case JOB_REAL:
    value->real = strtod(text, &end);
    return end != text && !*end;
  case JOB_CHOICE:
    while (parameter->choices[value->integer] && strcmp(parameter->choices[value->integer], text))
      value->integer++;
    return parameter->choices[value->integer] != NULL;
  case JOB_SIZES:
    while (value->count < JOB_MAX_RANK && read_integer(&text, &value->sizes[value->count++])) {
      if (!*text) return true;
      if (!strchr("x,", *text++)) return false;
    }
    return false;
  default:
    return read_integer(&text, &value->integer) && !*text &&
           (parameter->kind != JOB_FLAG || value->integer == 0 || value->integer == 1);
  }
}

static int read_parameter(char *word, job *job, job_error *error) {
  const job_operator *op = job->op;
  const char *name = strsep(&word, "=");
  for (int i = 0; i < op->parameter_count; i++) {
    if (strcmp(op->parameters[i].name, name) != 0) continue;
    if (word && read_value(&op->parameters[i], word, &job->values[i])) return NUFFT_OK;
    return job_fail(error, NUFFT_ERROR_ARGUMENT, "warm has \"%s=%s\", which is not a value for %s",
                    name, word ? word : "", name);
  }
  return job_fail(error, NUFFT_ERROR_ARGUMENT, "%s has no parameter \"%s\"", op->name, name);
}

int warm_parse(const char *shape, job *job, job_error *error) {
  char copy[SETTINGS_TEXT_BYTES], *rest = NULL;
  snprintf(copy, sizeof copy, "%s", shape);
  const char *name = strtok_r(copy, " \t", &rest);
  const job_operator *op = name ? job_operator_find(name) : NULL;
  if (!op)
    return job_fail(error, NUFFT_ERROR_ARGUMENT,
                    "warm is \"%.60s\", but must start with an operator, such as nufft", shape);
  job_init(job, op, JOB_RUN);
  int status = NUFFT_OK;
  for (char *word; !status && (word = strtok_r(NULL, " \t", &rest));)
    status = read_parameter(word, job, error);
  if (!status) status = job_check(job, error);
  return job_failed(status) ? status : NUFFT_OK;
}

// Real arrays are spread evenly over a period, since points in one heap would choose other kernels.
static void fill(const job_array *array, int index) {
  double stride = sqrt(2.0 + index * index + index);
  int64_t count = array->bytes / job_element_bytes(array->element);
  for (int64_t i = 0; i < count; i++) {
    double turns = (double)i * stride, angle = 2 * M_PI * (turns - rint(turns));
    if (array->element == JOB_FLOAT32) ((float *)array->data)[i] = (float)angle;
    if (array->element == JOB_FLOAT64) ((double *)array->data)[i] = angle;
  }
}

static int run_task(nufft_engine *engine, const job *job, job_error *error) {
  nufft_task *task = NULL;
  int status = nufft_task_create(engine, job, NULL, NULL, &task, error);
  while (!status && nufft_task_phase(task) != NUFFT_PHASE_DONE)
    status = nufft_task_step(task, error);
  nufft_task_destroy(task);
  return status;
}

int warm_run(nufft_engine *engine, const char *shape, job_error *error) {
  job job = {0};
  job_error cause;
  int status = warm_parse(shape, &job, &cause);
  for (int i = 0; i < job.array_count && !status; i++) {
    job_array *array = &job.arrays[i];
    array->data = calloc((size_t)array->bytes + 1, 1);
    if (!array->data) status = job_no_host_memory(&cause);
    if (!status && !array->output) fill(array, i);
  }
  if (!status) status = run_task(engine, &job, &cause);
  for (int i = 0; i < job.array_count; i++) free(job.arrays[i].data);
  return status ? job_fail(error, status, "cannot warm \"%.100s\": %.250s", shape, cause.message)
                : NUFFT_OK;
}
