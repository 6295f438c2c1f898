// The names by which users choose a device. Any thread may read one.
#ifndef NUFFT_JOB_DEVICE_NAME_H
#define NUFFT_JOB_DEVICE_NAME_H

#include "core/job/error.h"

// These stand where a GPU's ordinal would.
enum { JOB_DEVICE_CPU = -1, JOB_DEVICE_AUTOMATIC = -2 };

// Accepts auto, cpu, cuda:N, and cuda for cuda:0. `source` names the setting.
int job_parse_device(const char *name, const char *source, int *ordinal, job_error *error);

#endif
