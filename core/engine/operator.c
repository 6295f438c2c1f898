#include "core/engine/operator.h"

#define ROW(NAME, name) &name##_operator_row,
static const operator_row *const rows[] = {JOB_OPERATORS(ROW)};

const operator_row *operator_of(const job *job) { return rows[job->op->id]; }

const operator_row *operator_actor(const job *job) {
  return job_actor(job) == &solver_job_operator ? &solver_operator_row : operator_of(job);
}
