// Names the value that is at fault, once the solver knows that a job's input has one.
#ifndef NUFFT_CORE_OPERATORS_SOLVER_BAD_INPUT_H
#define NUFFT_CORE_OPERATORS_SOLVER_BAD_INPUT_H

#include "core/engine/backend.h"
#include "core/job/job.h"

// Always fails, naming the first weight that is negative or the first input that is not finite.
// Blocks.
int bad_input_refuse(const backend_call *call, const job *job);

#endif
