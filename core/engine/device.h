// From a device's name to its back end. The CUDA back end is a module, loaded on first use and kept
// for the life of the process. Thread-safe.
#ifndef NUFFT_CORE_ENGINE_DEVICE_H
#define NUFFT_CORE_ENGINE_DEVICE_H

#include "core/engine/backend.h"

// core/base/device_name.h lists the names, and gives the CPU's ordinal.
int device_resolve(const char *name, const backend **backend, int *ordinal, error_record *error);

#endif
