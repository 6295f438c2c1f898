#include "client/request.h"

#include "client/options.h"
#include "client/pointer.h"
#include "client/process.h"
#include "core/job/clock.h"
#include "core/job/thread.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

// Enough to overlap one call's copies with another's transform. Each has a connection to itself.
enum { MAX_THREADS = 4 };

typedef struct nufft_request_s request;
struct nufft_request_s {
  request *next;
  struct crew *crew;
  const place *bound; // only compared
  place place;
  job job;
  nufft_opts opts; // `server` is our copy
  nufft_times times, *callers_times;
  atomic_bool cancelled;
  bool started, finished;
  int status;
  job_error error;
};

// A child of fork makes its own, since the parent's threads are not there.
typedef struct crew {
  unsigned generation;
  pthread_mutex_t mutex; // over the rest, and each request's `next`, `started` and `finished`
  pthread_cond_t submitted, finished;
  request *unfinished, **end;
  int threads, unfinished_count;
} crew;

static crew *_Atomic current;

static bool is_own(const crew *crew) { return crew && crew->generation == process_generation(); }

static crew *find_crew(void) {
  process_lock();
  crew *made = is_own(current) ? NULL : malloc(sizeof *made);
  if (made) {
    *made = (crew){.generation = process_generation(),
                   .mutex = PTHREAD_MUTEX_INITIALIZER,
                   .submitted = PTHREAD_COND_INITIALIZER,
                   .finished = PTHREAD_COND_INITIALIZER,
                   .end = &made->unfinished};
    current = made;
  }
  process_unlock();
  return is_own(current) ? current : NULL;
}

static int is_cancelled(void *context, double fraction) {
  (void)fraction;
  return ((request *)context)->cancelled;
}

static int report_cancellation(request *request) {
  return job_fail(&request->error, NUFFT_ERROR_CANCELLED, "the request was cancelled");
}

// The caller holds the mutex.
static void finish(crew *crew, request *finished) {
  request **link = &crew->unfinished;
  while (*link != finished) link = &(*link)->next;
  *link = finished->next;
  if (!*link) crew->end = link;
  crew->unfinished_count--;
  finished->finished = true;
  pthread_cond_broadcast(&crew->finished);
}

static void *serve(void *argument) {
  crew *crew = argument;
  pthread_mutex_lock(&crew->mutex);
  for (;;) {
    request *next = crew->unfinished;
    while (next && next->started) next = next->next;
    if (!next) {
      pthread_cond_wait(&crew->submitted, &crew->mutex);
      continue;
    }
    next->started = true;
    pthread_mutex_unlock(&crew->mutex);
    next->status = place_run(&next->place, &next->job, &next->opts, &next->error);
    if (next->status == NUFFT_ERROR_CANCELLED && next->cancelled) report_cancellation(next);
    pthread_mutex_lock(&crew->mutex);
    finish(crew, next);
  }
  return NULL;
}

static int enqueue(crew *crew, request *request, job_error *error) {
  pthread_mutex_lock(&crew->mutex);
  bool grows = crew->unfinished_count >= crew->threads && crew->threads < MAX_THREADS;
  int cause = grows ? job_start_thread(serve, crew) : 0;
  if (grows && !cause) crew->threads++;
  bool served = crew->threads > 0;
  if (served) {
    *crew->end = request;
    crew->end = &request->next;
    crew->unfinished_count++;
    pthread_cond_signal(&crew->submitted);
  }
  pthread_mutex_unlock(&crew->mutex);
  return served ? NUFFT_OK
                : job_fail(error, NUFFT_ERROR_MEMORY, "cannot start a thread for the request: %s",
                           strerror(cause));
}

static bool has_gpu_array(const job *job) {
  int devices[JOB_MAX_ARRAYS];
  pointer_locate(job, devices);
  for (int i = 0; i < job->array_count; i++)
    if (devices[i] != POINTER_HOST) return true;
  return false;
}

static request *create(crew *crew, const place *bound, const job *job, const nufft_opts *opts) {
  size_t server_bytes = opts->server ? strlen(opts->server) + 1 : 0;
  request *made = malloc(sizeof *made + server_bytes);
  if (!made) return NULL;
  *made = (request){.crew = crew, .bound = bound, .job = *job, .opts = *opts};
  if (bound) made->place = *bound;
  if (opts->server) made->opts.server = memcpy(made + 1, opts->server, server_bytes);
  made->callers_times = opts->times;
  made->opts.times = &made->times;
  made->opts.progress = is_cancelled;
  made->opts.progress_context = made;
  return made;
}

int request_run(place *bound, job *job, const nufft_opts *opts, job_error *error) {
  // Work on a GPU's arrays must enter the caller's stream in the caller's order.
  if (!opts->request || has_gpu_array(job))
    return place_run(bound ? bound : &(place){0}, job, opts, error);
  int status = job_check_data(job, error);
  if (status) return status;
  crew *crew = find_crew();
  request *made = crew ? create(crew, bound, job, opts) : NULL;
  status = made ? enqueue(crew, made, error) : job_no_host_memory(error);
  if (status)
    free(made);
  else
    *opts->request = made;
  return status;
}

static bool is_in_use(const crew *crew, const place *bound) {
  const request *user = crew->unfinished;
  while (user && user->bound != bound) user = user->next;
  return user != NULL;
}

void request_await_place(const place *bound) {
  crew *crew = current;
  if (!is_own(crew)) return;
  pthread_mutex_lock(&crew->mutex);
  while (is_in_use(crew, bound)) pthread_cond_wait(&crew->finished, &crew->mutex);
  pthread_mutex_unlock(&crew->mutex);
}

// Conditions wait on the wall clock, which can be set. So this waits for a second at most.
static void wait_briefly(crew *crew, double seconds) {
  struct timespec end;
  clock_gettime(CLOCK_REALTIME, &end);
  long nanoseconds = end.tv_nsec + (long)(1e9 * fmin(fmax(seconds, 0), 1));
  end.tv_sec += nanoseconds / 1000000000;
  end.tv_nsec = nanoseconds % 1000000000;
  pthread_cond_timedwait(&crew->finished, &crew->mutex, &end);
}

int nufft_ready(nufft_request request, double seconds) {
  if (!request || !is_own(request->crew)) return 1;
  crew *crew = request->crew;
  double end = job_clock() + seconds;
  pthread_mutex_lock(&crew->mutex);
  while (!request->finished && job_clock() < end) wait_briefly(crew, end - job_clock());
  bool finished = request->finished;
  pthread_mutex_unlock(&crew->mutex);
  return finished;
}

void nufft_cancel(nufft_request request) {
  if (!request || !is_own(request->crew)) return;
  request->cancelled = true;
  pthread_mutex_lock(&request->crew->mutex);
  if (!request->started) {
    request->started = true;
    request->status = report_cancellation(request);
    finish(request->crew, request);
  }
  pthread_mutex_unlock(&request->crew->mutex);
}

int nufft_wait(nufft_request request) {
  if (!request) return NUFFT_OK;
  if (!is_own(request->crew))
    return job_fail(options_thread_error(), NUFFT_ERROR_STATE,
                    "the request belongs to the parent of this forked process");
  nufft_ready(request, INFINITY);
  int status = request->status;
  if (status) *options_thread_error() = request->error;
  if (!status && request->callers_times) *request->callers_times = request->times;
  free(request);
  return status;
}
