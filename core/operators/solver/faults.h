// Finds which of a job's values is to blame, once the solver has met a bad one.
#ifndef NUFFT_CORE_OPERATORS_SOLVER_FAULTS_H
#define NUFFT_CORE_OPERATORS_SOLVER_FAULTS_H

#include "core/engine/backend.h"
#include "core/job/job.h"

// Always fails: naming the first weight that is negative or the first input that is not finite, or
// else with the message `otherwise`. Blocks.
int faults_blame(const backend_call *call, const job *job, const char *otherwise);

#endif
