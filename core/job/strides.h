// Arrays with gaps, and work in place: what an operator allows by giving its arrays a
// `point_width`. It has no state.
#ifndef NUFFT_CORE_JOB_STRIDES_H
#define NUFFT_CORE_JOB_STRIDES_H

#include "core/job/job.h"

// Sets the strides and the span of a checked job's array. Refuses an output that overlaps itself.
int job_set_strides(job_array *array, nufft_strides given, error_record *error);

// Allows the job to run in place, if its strides do.
int job_allow_in_place(job *job, error_record *error);

// For a job with its data: refuses such arrays if they are misaligned or overlap, and allows the
// job to run in place if they start together.
int job_check_strided(job *job, error_record *error);

#endif
