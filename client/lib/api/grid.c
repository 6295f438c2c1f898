// The transforms on regular grids of <nufft.h>.
#include "client/lib/api/call.h"
#include "client/lib/options.h"
#include "core/operators/grid/spec.h"

int nufft_grid(const nufft_grid_spec *spec, const void *input, void *output,
               const nufft_opts *given) {
  error_record *error = options_thread_error();
  nufft_opts opts;
  int status = options_read(given, &opts, error);
  if (status) return status;
  if (opts.request) *opts.request = NULL;
  job_builder built;
  nufft_grid_spec copy;
  status = grid_spec_build(&built, &copy, spec, input, output, error);
  return status ? status : call_job(&built.job, NULL, &opts, error);
}
