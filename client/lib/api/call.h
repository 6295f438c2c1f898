// nufft_call as the typed calls use it: with options that have been read, and with an error record.
#ifndef NUFFT_CLIENT_LIB_API_CALL_H
#define NUFFT_CLIENT_LIB_API_CALL_H

#include "core/base/error.h"

#include <nufft.h>

// Ignores the options that describe a NUFFT.
int call_job(const nufft_job *given, nufft_handle *handle, const nufft_opts *opts,
             error_record *error);

#endif
