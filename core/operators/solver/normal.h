// The action g = A^H W A f. Each vector is scaled to near 1 and back on the device, so that any
// result that fits the precision is right, and no step waits.
#ifndef NUFFT_CORE_OPERATORS_SOLVER_NORMAL_H
#define NUFFT_CORE_OPERATORS_SOLVER_NORMAL_H

#include "core/operators/linop/weights.h"

// As for a linop's methods. The linop may not be empty, and the stepper borrows it.
int normal_start(const backend_call *call, const linop *op, const linop_weights *weights,
                 const job *job, operator_stepper **stepper);

#endif
