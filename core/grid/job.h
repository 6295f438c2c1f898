// What the jobs on regular grids share. Each is a one-shot whose last two arrays are `input` and
// `output`, and whose parameters start with the same four.
#ifndef NUFFT_CORE_GRID_JOB_H
#define NUFFT_CORE_GRID_JOB_H

#include "core/job/job.h"

#include <nufft_grid.h>

enum { GRID_JOB_TYPE, GRID_JOB_SHAPE, GRID_JOB_BATCH, GRID_JOB_INVERSE, GRID_JOB_OWN };

#define GRID_JOB_PARAMETERS                                                                        \
  [GRID_JOB_TYPE] = {"type", JOB_CHOICE, .required = true, .choices = job_element_names},          \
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

// Checks the verb and the four parameters.
int grid_job_check(const job *job, grid_limits limits, job_error *error);

// Lists the input and the output as [batch][shape], of the job's type.
int grid_job_add_arrays(job *job, job_error *error);

static inline job_element grid_job_type(const job *job) {
  return (job_element)job->values[GRID_JOB_TYPE].integer;
}

// Of a length that is a power of two.
static inline int grid_job_bits(const job *job) {
  return __builtin_ctzll((uint64_t)job->values[GRID_JOB_SHAPE].sizes[0]);
}

// A checked job with its strides and matrices, from a public struct of any release.
int grid_job_make(job *job, const nufft_grid_spec *given, job_error *error);

// Allows the job to run in place, if its strides do.
int grid_job_allow_in_place(job *job, job_error *error);

void grid_job_set_data(job *job, const void *input, void *output);

#endif
