// The record behind nufft_core_last_error. Each thread has its own.
#ifndef NUFFT_CORE_LAST_ERROR_H
#define NUFFT_CORE_LAST_ERROR_H

#include "core/job/error.h"

job_error *last_error(void);

#endif
