// Reads a caller's parameter into a job, from whichever kind of value it came as. It has no state.
#ifndef NUFFT_CORE_JOB_PARAMETER_H
#define NUFFT_CORE_JOB_PARAMETER_H

#include "core/job/job.h"

// Finds the parameter's slot, and sets it.
int job_read_parameter(job *job, const nufft_parameter *given, int *slot, error_record *error);

// The same for `nthreads`, which every job takes, and which has no slot.
bool job_parameter_is_threads(const nufft_parameter *given);
int job_read_threads(job *job, const nufft_parameter *given, error_record *error);

#endif
