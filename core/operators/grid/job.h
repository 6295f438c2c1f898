// What the jobs on regular grids share. Each is a one-shot with the arrays `input` and
// `output`, whose parameters start with the same four.
#ifndef NUFFT_CORE_OPERATORS_GRID_JOB_H
#define NUFFT_CORE_OPERATORS_GRID_JOB_H

#include "core/job/infer.h"

enum { GRID_JOB_TYPE, GRID_JOB_SHAPE, GRID_JOB_BATCH, GRID_JOB_INVERSE, GRID_JOB_OWN };

#define GRID_JOB_PARAMETERS                                                                        \
  [GRID_JOB_TYPE] = {"type", JOB_CHOICE, .required = true, .choices = element_names},              \
  [GRID_JOB_SHAPE] = {"shape", JOB_SIZES, .required = true},                                       \
  [GRID_JOB_BATCH] = {"batch", JOB_INTEGER, .fallback = 1},                                        \
  [GRID_JOB_INVERSE] = {"inverse", JOB_FLAG}

// What one transform takes. `types` has the bit 1 << element for each.
typedef struct grid_limits {
  const char *name; // such as "the NTT"
  int dim;
  unsigned types;
  bool powers_of_two;
} grid_limits;

// For a transform along the last axis of `input`. Its type is the input's if `types` has that, and
// otherwise the widest there.
int grid_job_infer(job *job, job_inference *given, unsigned types, error_record *error);

// Checks the verb and the four parameters.
int grid_job_check(const job *job, grid_limits limits, error_record *error);

// Lists the input and the output as [batch][shape].
int grid_job_add_arrays(job *job, nufft_type element, error_record *error);

static inline nufft_type grid_job_type(const job *job) {
  return (nufft_type)job->values[GRID_JOB_TYPE].integer;
}

// Of a length that is a power of two.
static inline int grid_job_bits(const job *job) {
  return __builtin_ctzll((uint64_t)job->values[GRID_JOB_SHAPE].sizes[0]);
}

#endif
