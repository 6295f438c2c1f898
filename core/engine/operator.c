#include "core/engine/operator.h"

#define ROW(NAME, name) &name##_operator_row,
static const operator_row *const rows[] = {JOB_OPERATORS(ROW)};

const operator_row *operator_of(const job *job) { return rows[job->op->id]; }

const operator_row *operator_actor(const job *job) {
  return job_actor(job) == &solver_job_operator ? &solver_operator_row : operator_of(job);
}

int operator_bind(const operator_row *row, const backend_call *call, const job *job, void **state) {
  static char stateless;
  if (row->bind) return row->bind(call, job, state);
  *state = &stateless;
  return NUFFT_OK;
}

void operator_unbind(const operator_row *row, const backend_call *call, void *state) {
  if (row->unbind) row->unbind(call, state);
}

int operator_make_schedule(const operator_row *row, const backend_call *call, const void *state,
                           const job *job, operator_schedule *schedule) {
  if (row->schedule) return row->schedule(call, state, job, schedule);
  *schedule = (operator_schedule){.steps = 1};
  return NUFFT_OK;
}
