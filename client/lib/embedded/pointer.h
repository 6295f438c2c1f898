// Tells which GPU a pointer belongs to, without linking or loading CUDA. Any thread may ask.
#ifndef NUFFT_CLIENT_LIB_EMBEDDED_POINTER_H
#define NUFFT_CLIENT_LIB_EMBEDDED_POINTER_H

#include "core/base/device_name.h"
#include "core/job/job.h"

enum { POINTER_HOST = DEVICE_CPU };

// For each array, the ordinal of its GPU, or POINTER_HOST. Managed memory counts as a GPU's, and an
// empty array as the host's. Makes no system call unless a library was loaded since the last time.
void pointer_locate(const job *job, int devices[JOB_MAX_ARRAYS]);

#endif
