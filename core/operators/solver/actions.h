// The actions of job.h, on any linop.
#ifndef NUFFT_CORE_OPERATORS_SOLVER_ACTIONS_H
#define NUFFT_CORE_OPERATORS_SOLVER_ACTIONS_H

#include "core/operators/linop/linop.h"
#include "core/operators/solver/job.h"

// As operator_row's `start`. Of the job, it reads only the arrays.
int solver_start(const backend_call *call, const linop *op, const solver_parameters *parameters,
                 const job *job, operator_stepper **stepper);

// True if weights that the action makes go into the linop's state.
bool solver_publishes(const solver_parameters *parameters);

#endif
