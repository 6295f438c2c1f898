// The names by which users choose a device. Any thread may read one.
#ifndef NUFFT_CORE_BASE_DEVICE_NAME_H
#define NUFFT_CORE_BASE_DEVICE_NAME_H

#include "core/base/error.h"

// These stand where a GPU's ordinal would.
enum { DEVICE_CPU = -1, DEVICE_AUTOMATIC = -2 };

// Accepts auto, cpu, cuda:N, and cuda for cuda:0. `source` names the setting.
int device_name_parse(const char *name, const char *source, int *ordinal, error_record *error);

#endif
