// The solver's row. It has no state of its own: it acts on that of the job's operator, as a linop.
#include "core/operators/solver/actions.h"

static int start(const backend_call *call, void *state, const job *job,
                 operator_stepper **stepper) {
  linop op;
  operator_of(job)->linop(state, job, &op);
  solver_parameters parameters = solver_job_parameters(job);
  return solver_start(call, &op, &parameters, job, stepper);
}

static int64_t kept_bytes(const nufft_core_engine *engine, void *state, const job *job) {
  solver_parameters parameters = solver_job_parameters(job);
  if (!solver_publishes(&parameters)) return 0;
  linop op;
  operator_of(job)->linop(state, job, &op);
  return (parameters.weighted ? job_find_array(job, "weights")->bytes : 0) +
         (op.methods->normal_bytes ? op.methods->normal_bytes(engine, &op) : 0);
}

const operator_row solver_operator_row = {.start = start, .kept_bytes = kept_bytes};
