#include "client/place.h"

#include "client/packing.h"
#include "client/pointer.h"
#include "client/route.h"
#include "core/job/clock.h"

#include <stdlib.h>

int place_for_host(const nufft_opts *opts, place *place, const char **chosen_by, job_error *error) {
  route route;
  int status = route_choose(opts->server, &route, error);
  if (status) return status;
  *chosen_by = route.chosen_by;
  return route_is_embedded(&route) ? embedded_find(POINTER_HOST, &place->engine, error)
                                   : session_find(route.server, &place->session, error);
}

static int choose(place *place, const job *job, const int *devices, const nufft_opts *opts,
                  job_error *error) {
  // Outputs come last, and their GPU is preferred.
  for (int i = job->array_count - 1; i >= 0; i--)
    if (devices[i] != POINTER_HOST) return embedded_find(devices[i], &place->engine, error);
  const char *chosen_by = NULL;
  return place_for_host(opts, place, &chosen_by, error);
}

static int run_dense(place *place, const job *job, const nufft_opts *opts, job_error *error) {
  return place->engine ? embedded_run(place->engine, job, &place->state, opts, error)
                       : remote_run(place->session, job, &place->handle, opts, error);
}

static int allocate_copy(const job_array *array, void **copy, job_error *error) {
  *copy = malloc((size_t)array->bytes);
  if (*copy) return NUFFT_OK;
  return job_fail(error, NUFFT_ERROR_MEMORY, "no host memory for a copy of %s, which takes %s",
                  array->name, job_format_bytes((double)array->bytes).text);
}

// Strided arrays in host memory travel as dense copies.
static int run_here(place *place, const job *original, const nufft_opts *opts, job_error *error) {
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
  if (!status) status = run_dense(place, &dense, opts, error);
  for (int i = 0; i < original->array_count; i++) {
    if (!status && copies[i] && dense.arrays[i].output)
      packing_move(&original->arrays[i], copies[i]);
    free(copies[i]);
  }
  return status;
}

static int copy_with_gpu(int device, void *to, const job_array *from, const nufft_opts *opts,
                         job_error *error) {
  embedded *owner = NULL;
  int status = embedded_find(device, &owner, error);
  return status ? status : embedded_copy(owner, opts->stream, to, from->data, from->bytes, error);
}

// Arrays on a GPU that is not the place's travel through host memory.
static int run_staged(place *place, const job *original, const int *foreign, const nufft_opts *opts,
                      job_error *error) {
  double start = job_clock();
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
  if (!status) status = run_here(place, &staged, opts, error);
  for (int i = 0; i < original->array_count; i++) {
    if (!status && copies[i] && staged.arrays[i].output)
      status = copy_with_gpu(foreign[i], original->arrays[i].data, &staged.arrays[i], opts, error);
    free(copies[i]);
  }
  if (!status && opts->times) opts->times->transfer = job_clock() - start - opts->times->compute;
  return status;
}

int place_run(place *place, job *job, const nufft_opts *opts, job_error *error) {
  int status = job_check_data(job, error);
  if (status) return status;
  int devices[JOB_MAX_ARRAYS] = {0};
  pointer_locate(job, devices);
  if (job->verb != JOB_APPLY) status = choose(place, job, devices, opts, error);
  if (status) return status;

  int here = place->engine ? embedded_device(place->engine) : POINTER_HOST;
  bool staged = false;
  for (int i = 0; i < job->array_count; i++) {
    if (devices[i] == POINTER_HOST) continue;
    if (devices[i] == here) {
      job->arrays[i].location = JOB_RESIDENT;
      place->stream = opts->stream;
      devices[i] = POINTER_HOST;
    } else {
      staged = true;
    }
  }
  return staged ? run_staged(place, job, devices, opts, error) : run_here(place, job, opts, error);
}

void place_release(place *place) {
  // Emptied first, or a child forked in the meantime would free the points a second time.
  struct place old = *place;
  *place = (struct place){0};
  if (old.state) embedded_release(old.engine, old.state, old.stream);
  if (old.handle.number) remote_release(old.session, old.handle);
}
