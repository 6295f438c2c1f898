#include "client/lib/options.h"

#include "core/base/sized.h"

static _Thread_local error_record thread_error;

error_record *options_thread_error(void) { return &thread_error; }

const char *nufft_last_error(void) { return thread_error.message; }

int nufft_get_error(nufft_error *error) { return sized_write_error(error, &thread_error); }

const char *nufft_version(void) { return NUFFT_VERSION; }

int options_read(const nufft_opts *given, nufft_opts *opts, error_record *error) {
  nufft_default_opts(opts);
  return given ? sized_read(opts, sizeof *opts, given, "opts", error) : NUFFT_OK;
}

int options_report(const nufft_opts *opts, double fraction, error_record *error) {
  if (!opts->progress || !opts->progress(opts->progress_context, fraction) || fraction >= 1)
    return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_CANCELLED,
                     "the progress callback cancelled the call at %.0f%%", 100 * fraction);
}
