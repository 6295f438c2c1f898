// The jobs of core/operators/solver/job.h, as the NUFFT operator's loops.
#ifndef NUFFT_CORE_OPERATORS_SOLVER_LOOP_H
#define NUFFT_CORE_OPERATORS_SOLVER_LOOP_H

#include "core/engine/operator.h"

// The `start_loop` and `kept_bytes` columns of operator_row.
int solver_start_loop(const backend_call *call, void *state, const job *job, operator_loop **loop);
int64_t solver_kept_bytes(const nufft_core_engine *engine, const void *state, const job *job);

#endif
