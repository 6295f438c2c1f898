// The caller's side of a call: its options, its progress callback and its thread's last error.
#ifndef NUFFT_CLIENT_LIB_OPTIONS_H
#define NUFFT_CLIENT_LIB_OPTIONS_H

#include "core/base/error.h"

#include <nufft.h>

// The record behind nufft_last_error.
error_record *options_thread_error(void);

// Fills `opts` from a struct of any release, or with the defaults if `given` is NULL.
int options_read(const nufft_opts *given, nufft_opts *opts, error_record *error);

// Calls the progress callback, if there is one. Fails if it asks to stop before the end.
int options_report(const nufft_opts *opts, double fraction, error_record *error);

#endif
