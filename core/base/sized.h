// Public structs start with their size, so that programs and libraries of different versions agree
// on the fields that both know.
#ifndef NUFFT_CORE_BASE_SIZED_H
#define NUFFT_CORE_BASE_SIZED_H

#include "core/base/error.h"

#include <stddef.h>

// Copies the caller's struct over ours, whose other fields keep their defaults.
int sized_read(void *ours, size_t our_size, const void *theirs, const char *name,
               error_record *error);

// Copies ours over the caller's, which keeps its size.
int sized_write(void *theirs, const void *ours, size_t our_size, const char *name,
                error_record *error);

// The public form of a record. Its own failure is not recorded, so that the caller can ask again.
int sized_write_error(nufft_error *theirs, const error_record *error);

#endif
