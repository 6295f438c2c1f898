// The transforms on regular grids of <nufft.h>.
#include "client/options.h"
#include "client/request.h"
#include "core/grid/job.h"

// The engine would copy a misaligned array whole, and so write over an output's gaps.
static int check_alignment(const job_array *array, job_error *error) {
  int64_t bytes = job_element_bytes(array->element);
  // C aligns a complex number only to its parts.
  if (!array->strides.width) bytes = job_element_bytes(job_element_part(array->element));
  if ((uintptr_t)array->data % (uintptr_t)bytes == 0) return NUFFT_OK;
  return job_fail(error, NUFFT_ERROR_ARGUMENT, "%s is at %p, but must be aligned to %d bytes",
                  array->name, array->data, (int)bytes);
}

int nufft_grid(const nufft_grid_spec *spec, const void *input, void *output,
               const nufft_opts *given) {
  job_error *error = options_thread_error();
  nufft_opts opts;
  int status = options_read(given, &opts, error);
  if (status) return status;
  if (opts.request) *opts.request = NULL;
  job job;
  status = grid_job_make(&job, spec, error);
  if (status) return status;
  grid_job_set_data(&job, input, output);
  status = job_check_data(&job, error);
  for (int i = 0; i < job.array_count && !status; i++)
    status = check_alignment(&job.arrays[i], error);
  if (!status && input == output) status = grid_job_allow_in_place(&job, error);
  if (!status) status = job_check_overlap(&job, error);
  return status ? status : request_run(NULL, &job, &opts, error);
}
