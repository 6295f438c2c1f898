#include "client/lib/embedded/embedded.h"

#include "client/lib/embedded/core_library.h"
#include "client/lib/embedded/pointer.h"
#include "client/lib/options.h"
#include "client/lib/process.h"
#include "core/base/clock.h"
#include "core/base/device_name.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

// Calls on host arrays each borrow a stream, so that threads overlap on a GPU.
typedef struct spare_stream {
  struct spare_stream *next;
  void *stream;
} spare_stream;

struct embedded {
  embedded *next;
  const core_library *core;
  nufft_engine *engine;
  int device;
  unsigned generation;
  atomic_bool lost;      // its GPU was reset
  atomic_bool automatic; // "auto" means this engine
  spare_stream *spares;  // under the process lock
};

// Entries are only ever added, under the process lock, so readers need none.
static embedded *_Atomic engines;

static embedded *look_up(int device) {
  for (embedded *entry = engines; entry; entry = entry->next)
    if (entry->generation == process_generation() && !entry->lost &&
        (device == DEVICE_AUTOMATIC ? entry->automatic : entry->device == device))
      return entry;
  return NULL;
}

// Asks the device, so the process lock must not be held.
static embedded *look_up_usable(int device) {
  embedded *entry;
  while ((entry = look_up(device)) && entry->core->engine_is_lost(entry->engine))
    entry->lost = true;
  return entry;
}

static int open_engine(const char *name, embedded **found, error_record *error) {
  embedded *entry = calloc(1, sizeof *entry);
  if (!entry) return error_raise(error, NUFFT_ERROR_MEMORY, "no host memory for an engine");
  int status = core_library_load(&entry->core, error);
  if (!status) status = entry->core->engine_open(name, NULL, &entry->engine, error);
  if (status) {
    free(entry);
    return status;
  }
  nufft_core_status figures;
  embedded_status(entry, &figures);
  device_name_parse(figures.device, "device", &entry->device, error);
  entry->generation = process_generation();

  // Another thread, or another name for the device, may have come first.
  look_up_usable(entry->device);
  process_lock();
  embedded *earlier = look_up(entry->device);
  if (!earlier) {
    entry->next = engines;
    engines = entry;
  }
  process_unlock();
  *found = earlier ? earlier : entry;
  if (strcmp(name, "auto") == 0) (*found)->automatic = true;
  if (earlier) {
    entry->core->core_engine_destroy(entry->engine);
    free(entry);
  }
  return NUFFT_OK;
}

int embedded_find(int device, embedded **found, error_record *error) {
  const char *name = NULL;
  if (device == POINTER_HOST) {
    name = getenv("NUFFT_DEVICE");
    if (!name || !*name) name = "auto";
    int status = device_name_parse(name, "NUFFT_DEVICE", &device, error);
    if (status) return status;
  }
  *found = look_up_usable(device);
  if (*found) return NUFFT_OK;
  char gpu[24];
  snprintf(gpu, sizeof gpu, "cuda:%d", device);
  return open_engine(name ? name : gpu, found, error);
}

int embedded_device(const embedded *embedded) { return embedded->device; }

static int borrow_stream(embedded *embedded, spare_stream **borrowed, error_record *error) {
  process_lock();
  spare_stream *spare = embedded->spares;
  if (spare) embedded->spares = spare->next;
  process_unlock();
  if (!spare) {
    spare = calloc(1, sizeof *spare);
    if (!spare) return error_raise(error, NUFFT_ERROR_MEMORY, "no host memory for a stream");
    int status =
        embedded->core->engine_stream_create(embedded->engine, false, &spare->stream, error);
    if (status) {
      free(spare);
      return status;
    }
  }
  *borrowed = spare;
  return NUFFT_OK;
}

static void return_stream(embedded *embedded, spare_stream *spare) {
  process_lock();
  spare->next = embedded->spares;
  embedded->spares = spare;
  process_unlock();
}

static int enqueue_steps(const core_library *core, nufft_task *task, error_record *error) {
  int status = NUFFT_OK;
  while (!status && core->task_phase(task) != NUFFT_PHASE_DONE)
    status = core->task_step(task, error);
  return status;
}

// Waits after each step, so that times and progress follow the device and not the queue.
static int watch_steps(embedded *embedded, nufft_task *task, void *stream, const nufft_opts *opts,
                       error_record *error) {
  const core_library *core = embedded->core;
  nufft_times times = {0};
  int status = NUFFT_OK;
  for (nufft_phase phase; !status && (phase = core->task_phase(task)) != NUFFT_PHASE_DONE;) {
    status = options_report(opts, core->task_progress(task), error);
    double start = clock_seconds();
    if (!status) status = core->task_step(task, error);
    if (!status) status = core->engine_stream_wait(embedded->engine, stream, error);
    bool copied = phase == NUFFT_PHASE_UPLOAD || phase == NUFFT_PHASE_DOWNLOAD;
    *(copied ? &times.transfer : &times.compute) += clock_seconds() - start;
  }
  if (opts->times) *opts->times = times;
  return status ? status : options_report(opts, 1, error);
}

int embedded_run(embedded *embedded, const job *job, nufft_state **state, const nufft_opts *opts,
                 error_record *error) {
  const core_library *core = embedded->core;
  bool resident = false, blocking = job->verb == NUFFT_BIND;
  for (int i = 0; i < job->array_count; i++) {
    if (job->arrays[i].location == JOB_RESIDENT)
      resident = true;
    else if (job->arrays[i].bytes > 0 && !job->arrays[i].setting)
      blocking = true;
  }
  spare_stream *spare = NULL;
  int status = resident ? NUFFT_OK : borrow_stream(embedded, &spare, error);
  if (status) return status;
  void *stream = spare ? spare->stream : opts->stream;
  blocking |= !resident;

  nufft_task *task = NULL;
  status = core->task_create(embedded->engine, job, job->verb == NUFFT_APPLY ? *state : NULL,
                             stream, &task, error);
  if (!status)
    status = blocking && (opts->times || opts->progress)
                 ? watch_steps(embedded, task, stream, opts, error)
                 : enqueue_steps(core, task, error);
  if (!status && job->verb == NUFFT_BIND) {
    *state = core->task_take_state(task);
  } else if (blocking) {
    // After an error too: a copy from pinned host memory may still be under way.
    error_record later;
    int waited = core->engine_stream_wait(embedded->engine, stream, status ? &later : error);
    if (!status) status = waited;
  }
  core->task_destroy(task);
  if (spare) return_stream(embedded, spare);
  return status;
}

void embedded_release(embedded *embedded, nufft_state *state, void *stream) {
  embedded->core->state_destroy(state, stream);
}

int embedded_copy(embedded *embedded, void *stream, void *to, const void *from, int64_t bytes,
                  error_record *error) {
  int status = embedded->core->engine_copy(embedded->engine, stream, to, from, bytes, error);
  return status ? status : embedded->core->engine_stream_wait(embedded->engine, stream, error);
}

void embedded_status(embedded *embedded, nufft_core_status *status) {
  *status = (nufft_core_status){.size = sizeof *status};
  embedded->core->core_engine_status(embedded->engine, status);
}
