// Public structs start with their size, so that programs and libraries of different versions agree
// on the fields that both know.
#ifndef NUFFT_JOB_SIZED_H
#define NUFFT_JOB_SIZED_H

#include "core/job/error.h"

#include <stddef.h>

// Copies the caller's struct over ours, whose other fields keep their defaults.
int job_read_sized(void *ours, size_t our_size, const void *theirs, const char *name,
                   job_error *error);

// Copies ours over the caller's, which keeps its size.
int job_write_sized(void *theirs, const void *ours, size_t our_size, const char *name,
                    job_error *error);

#endif
