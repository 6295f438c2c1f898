#include "client/lib/api/executor.h"

#include "client/lib/api/packing.h"
#include "client/lib/embedded/pointer.h"
#include "client/lib/remote/route.h"
#include "client/lib/remote/segment.h"
#include "core/base/clock.h"

#include <stdlib.h>

int executor_for_host(const nufft_opts *opts, executor *executor, const char **chosen_by,
                      error_record *error) {
  route route;
  int status = route_choose(opts->server, &route, error);
  if (status) return status;
  *chosen_by = route.chosen_by;
  return route_is_embedded(&route) ? embedded_find(POINTER_HOST, &executor->engine, error)
                                   : session_find(route.server, &executor->session, error);
}

static int choose(executor *executor, const job *job, const int *devices, const nufft_opts *opts,
                  error_record *error) {
  // Outputs come last, and their GPU is preferred.
  for (int i = job->array_count - 1; i >= 0; i--)
    if (devices[i] != POINTER_HOST) return embedded_find(devices[i], &executor->engine, error);
  const char *chosen_by = NULL;
  return executor_for_host(opts, executor, &chosen_by, error);
}

static int run_dense(executor *executor, const job *job, const nufft_opts *opts,
                     error_record *error) {
  if (executor->engine) return embedded_run(executor->engine, job, &executor->state, opts, error);
  segment_limit_threads(job->threads);
  return remote_run(executor->session, job, &executor->handle, opts, error);
}

static int allocate_copy(const job_array *array, void **copy, error_record *error) {
  *copy = malloc((size_t)array->bytes);
  if (*copy) return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_MEMORY, "no host memory for a copy of %s, which takes %s",
                     array->name, format_bytes((double)array->bytes).text);
}

// Strided arrays in host memory travel as dense copies.
static int run_here(executor *executor, const job *original, const nufft_opts *opts,
                    error_record *error) {
  bool strided = false;
  for (int i = 0; i < original->array_count; i++) strided |= original->arrays[i].strides.width != 0;
  if (!strided) return run_dense(executor, original, opts, error);
  job dense = *original;
  void *copies[JOB_MAX_ARRAYS] = {0};
  int status = NUFFT_OK;
  for (int i = 0; i < original->array_count && !status; i++) {
    job_array *array = &dense.arrays[i];
    if (!array->strides.width || array->location == JOB_RESIDENT) continue;
    array->strides = (job_strides){0};
    array->bytes = job_dense_bytes(array);
    status = allocate_copy(array, &copies[i], error);
    array->data = copies[i];
    if (!status && !array->output) packing_move(&original->arrays[i], copies[i]);
  }
  if (!status) status = run_dense(executor, &dense, opts, error);
  for (int i = 0; i < original->array_count; i++) {
    if (!status && copies[i] && dense.arrays[i].output)
      packing_move(&original->arrays[i], copies[i]);
    free(copies[i]);
  }
  return status;
}

static int copy_with_gpu(int device, void *to, const job_array *from, const nufft_opts *opts,
                         error_record *error) {
  embedded *owner = NULL;
  int status = embedded_find(device, &owner, error);
  return status ? status : embedded_copy(owner, opts->stream, to, from->data, from->bytes, error);
}

// Arrays on a GPU that is not the executor's travel through host memory.
static int run_staged(executor *executor, const job *original, const int *foreign,
                      const nufft_opts *opts, error_record *error) {
  double start = clock_seconds();
  job staged = *original;
  void *copies[JOB_MAX_ARRAYS] = {0};
  int status = NUFFT_OK;
  for (int i = 0; i < original->array_count && !status; i++) {
    const job_array *array = &original->arrays[i];
    if (foreign[i] == POINTER_HOST) continue;
    status = allocate_copy(array, &copies[i], error);
    staged.arrays[i].data = copies[i];
    if (!status && !array->output)
      status = copy_with_gpu(foreign[i], copies[i], array, opts, error);
  }
  if (!status) status = run_here(executor, &staged, opts, error);
  for (int i = 0; i < original->array_count; i++) {
    if (!status && copies[i] && staged.arrays[i].output)
      status = copy_with_gpu(foreign[i], original->arrays[i].data, &staged.arrays[i], opts, error);
    free(copies[i]);
  }
  if (!status && opts->times)
    opts->times->transfer = clock_seconds() - start - opts->times->compute;
  return status;
}

int executor_run(executor *executor, job *job, const nufft_opts *opts, error_record *error) {
  int status = NUFFT_OK;
  int devices[JOB_MAX_ARRAYS] = {0};
  pointer_locate(job, devices);
  if (job->verb != NUFFT_APPLY) status = choose(executor, job, devices, opts, error);
  if (status) return status;

  const job_array *summary = job_find_summary(job);
  if (summary && devices[summary - job->arrays] != POINTER_HOST)
    return error_refuse(error, NUFFT_ERROR_ARGUMENT, summary->name,
                        "is on a GPU, but must be in host memory");

  int here = executor->engine ? embedded_device(executor->engine) : POINTER_HOST;
  bool staged = false;
  for (int i = 0; i < job->array_count; i++) {
    if (devices[i] == POINTER_HOST) continue;
    if (devices[i] == here) {
      job->arrays[i].location = JOB_RESIDENT;
      executor->stream = opts->stream;
      devices[i] = POINTER_HOST;
    } else {
      staged = true;
    }
  }
  status = staged ? run_staged(executor, job, devices, opts, error)
                  : run_here(executor, job, opts, error);
  return status || !summary ? status : job_actor(job)->judge(job, error);
}

void executor_release(executor *executor) {
  if (executor->state) embedded_release(executor->engine, executor->state, executor->stream);
  if (executor->handle.number) remote_release(executor->session, executor->handle);
}
