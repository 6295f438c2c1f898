// From a device's name to its back end. The CUDA back end is a module, loaded on first use and kept
// for the life of the process. Thread-safe.
#ifndef NUFFT_CORE_DEVICE_H
#define NUFFT_CORE_DEVICE_H

#include "core/backend.h"

// core/job/device_name.h lists the names, and gives the CPU's ordinal.
int device_resolve(const char *name, const backend **backend, int *ordinal, job_error *error);

#endif
