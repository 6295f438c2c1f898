#include "client/options.h"

#include "core/job/sized.h"

static _Thread_local job_error thread_error;

job_error *options_thread_error(void) { return &thread_error; }

const char *nufft_last_error(void) { return thread_error.message; }

const char *nufft_version(void) { return NUFFT_VERSION; }

int options_read(const nufft_opts *given, nufft_opts *opts, job_error *error) {
  nufft_default_opts(opts);
  return given ? job_read_sized(opts, sizeof *opts, given, "opts", error) : NUFFT_OK;
}

int options_report(const nufft_opts *opts, double fraction, job_error *error) {
  if (!opts->progress || !opts->progress(opts->progress_context, fraction) || fraction >= 1)
    return NUFFT_OK;
  return job_fail(error, NUFFT_ERROR_CANCELLED,
                  "the progress callback cancelled the call at %.0f%%", 100 * fraction);
}

void options_apply(const nufft_opts *opts, nufft_parameters *parameters) {
  parameters->modeord = opts->modeord;
  parameters->spread_only = opts->spread_only;
  parameters->upsampfac = opts->upsampfac;
  parameters->real = opts->real != 0;
}
