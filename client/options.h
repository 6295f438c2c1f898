// The caller's side of a call: its options, its progress callback and its thread's last error.
#ifndef NUFFT_CLIENT_OPTIONS_H
#define NUFFT_CLIENT_OPTIONS_H

#include "core/job/nufft_job.h"

#include <nufft.h>

// The record behind nufft_last_error.
job_error *options_thread_error(void);

// Fills `opts` from a struct of any release, or with the defaults if `given` is NULL.
int options_read(const nufft_opts *given, nufft_opts *opts, job_error *error);

// Calls the progress callback, if there is one. Fails if it asks to stop before the end.
int options_report(const nufft_opts *opts, double fraction, job_error *error);

// Copies the options that are parameters of a NUFFT.
void options_apply(const nufft_opts *opts, nufft_parameters *parameters);

#endif
