#include "core/operator.h"

#define ROW(NAME, name) &name##_operator_row,
static const operator_row *const rows[] = {JOB_OPERATORS(ROW)};

const operator_row *operator_of(const job *job) { return rows[job->op->id]; }

#define STAGES(NAME, name) backend->name,

int operator_check(const backend *backend, const job *job, job_error *error) {
  const void *const stages[] = {JOB_OPERATORS(STAGES)};
  if (stages[job->op->id]) return NUFFT_OK;
  return job_fail(error, NUFFT_ERROR_DEVICE,
                  "the operator %s does not run on a GPU; choose the device cpu", job->op->name);
}
