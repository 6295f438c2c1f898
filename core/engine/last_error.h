// The record behind nufft_core_last_error. Each thread has its own.
#ifndef NUFFT_CORE_ENGINE_LAST_ERROR_H
#define NUFFT_CORE_ENGINE_LAST_ERROR_H

#include "core/base/error.h"

error_record *last_error(void);

#endif
