// The number-theoretic transform as a job. Its arrays are `input` and `output`.
#ifndef NUFFT_CORE_OPERATORS_NTT_JOB_H
#define NUFFT_CORE_OPERATORS_NTT_JOB_H

#include "core/operators/grid/job.h"

enum {
  NTT_JOB_MODULUS = GRID_JOB_OWN,
  NTT_JOB_ROOT,
  NTT_JOB_BIT_REVERSED,
  NTT_JOB_PARAMETER_COUNT
};

// The one that was given, or the default for the job's type.
uint64_t ntt_job_modulus(const job *job);

#endif
