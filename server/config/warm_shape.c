#include "server/config/warm_shape.h"

#include "core/job/parameter.h"

#include <stdio.h>
#include <string.h>

static int read_parameter(char *word, job *job, error_record *error) {
  const char *name = strsep(&word, "=");
  nufft_parameter parameter = nufft_text(name, word ? word : "");
  return job_read_parameter(job, &parameter, &(int){0}, error);
}

int warm_shape_parse(const char *shape, job *job, error_record *error) {
  char copy[WARM_SHAPE_BYTES], *rest = NULL;
  snprintf(copy, sizeof copy, "%s", shape);
  const char *name = strtok_r(copy, " \t", &rest);
  const job_operator *op = NULL;
  if (!name || job_find_operator(name, &op, error))
    return error_raise(error, NUFFT_ERROR_ARGUMENT,
                       "warm is \"%.60s\", but must start with an operator, such as nufft", shape);
  job_init(job, op, NUFFT_RUN);
  int status = NUFFT_OK;
  for (char *word; !status && (word = strtok_r(NULL, " \t", &rest));)
    status = read_parameter(word, job, error);
  if (!status) status = job_check(job, error);
  return is_error(status) ? status : NUFFT_OK;
}
