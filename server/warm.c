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

// A setting of integers is offsets, which here cut the job's first array into even parts.
static void fill_offsets(const job_array *offsets, const job_array *first) {
  int64_t parts = offsets->shape[0] - 1;
  for (int64_t i = 0; i <= parts; i++) ((int64_t *)offsets->data)[i] = first->shape[0] * i / parts;
}

// A bind job sets `*state`, and an apply job uses it.
static int run_task(nufft_engine *engine, const job *job, nufft_state **state, job_error *error) {
  nufft_task *task = NULL;
  int status = nufft_task_create(engine, job, *state, NULL, &task, error);
  while (!status && nufft_task_phase(task) != NUFFT_PHASE_DONE)
    status = nufft_task_step(task, error);
  if (!status && job->verb == JOB_BIND) *state = nufft_task_take_state(task);
  nufft_task_destroy(task);
  return status;
}

// A state that lasts may be planned otherwise than a one-shot, so this runs each verb that the
// operator takes.
static int run_verbs(nufft_engine *engine, const job *one_shot, job_error *error) {
  static const job_verb verbs[] = {JOB_RUN, JOB_BIND, JOB_APPLY};
  nufft_state *state = NULL;
  int status = NUFFT_OK;
  for (size_t i = 0; i < sizeof verbs / sizeof *verbs && !status; i++) {
    job job = *one_shot;
    job.verb = verbs[i];
    if (job_failed(job_check(&job, error))) break;
    for (int k = 0; k < one_shot->array_count; k++)
      job_set_data(&job, one_shot->arrays[k].name, one_shot->arrays[k].data);
    status = run_task(engine, &job, &state, error);
  }
  nufft_state_destroy(state, NULL);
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
    if (!status && array->setting && array->element == JOB_UINT64) fill_offsets(array, job.arrays);
  }
  if (!status) status = run_verbs(engine, &job, &cause);
  for (int i = 0; i < job.array_count; i++) free(job.arrays[i].data);
  return status ? job_fail(error, status, "cannot warm \"%.100s\": %.250s", shape, cause.message)
                : NUFFT_OK;
}
