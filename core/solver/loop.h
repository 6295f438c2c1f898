// The jobs of core/job/solver_job.h, as the NUFFT operator's loops.
#ifndef NUFFT_CORE_SOLVER_LOOP_H
#define NUFFT_CORE_SOLVER_LOOP_H

#include "core/operator.h"

// The `start_loop` and `kept_bytes` columns of operator_row.
int solver_start_loop(const backend_call *call, void *state, const job *job, operator_loop **loop);
int64_t solver_kept_bytes(const nufft_core_engine *engine, const void *state, const job *job);

#endif
