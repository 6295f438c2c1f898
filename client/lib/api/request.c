#include "client/lib/api/request.h"

#include "client/lib/embedded/pointer.h"
#include "client/lib/options.h"
#include "client/lib/process.h"
#include "core/base/clock.h"
#include "core/base/thread.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

// Enough to overlap one call's copies with another's transform. Each has a connection to itself.
enum { MAX_THREADS = 4 };

typedef struct nufft_request_s request;
struct nufft_request_s {
  request *next;
  struct worker_pool *worker_pool;
  const executor *bound; // only compared
  executor executor;
  job job;
  nufft_opts opts; // `server` is our copy
  nufft_times times, *callers_times;
  atomic_bool cancelled;
  bool started, finished;
  int status;
  error_record error;
};

// A child of fork makes its own, since the parent's threads are not there.
typedef struct worker_pool {
  unsigned generation;
  pthread_mutex_t mutex; // over the rest, and each request's `next`, `started` and `finished`
  pthread_cond_t submitted, finished;
  request *unfinished, **end;
  int threads, unfinished_count;
} worker_pool;

static worker_pool *_Atomic current;

static bool is_own(const worker_pool *worker_pool) {
  return worker_pool && worker_pool->generation == process_generation();
}

static worker_pool *find_worker_pool(void) {
  process_lock();
  worker_pool *made = is_own(current) ? NULL : malloc(sizeof *made);
  if (made) {
    *made = (worker_pool){.generation = process_generation(),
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
  return error_raise(&request->error, NUFFT_ERROR_CANCELLED, "the request was cancelled");
}

// The caller holds the mutex.
static void finish(worker_pool *worker_pool, request *finished) {
  request **link = &worker_pool->unfinished;
  while (*link != finished) link = &(*link)->next;
  *link = finished->next;
  if (!*link) worker_pool->end = link;
  worker_pool->unfinished_count--;
  finished->finished = true;
  pthread_cond_broadcast(&worker_pool->finished);
}

static void *serve(void *argument) {
  worker_pool *worker_pool = argument;
  pthread_mutex_lock(&worker_pool->mutex);
  for (;;) {
    request *next = worker_pool->unfinished;
    while (next && next->started) next = next->next;
    if (!next) {
      pthread_cond_wait(&worker_pool->submitted, &worker_pool->mutex);
      continue;
    }
    next->started = true;
    pthread_mutex_unlock(&worker_pool->mutex);
    next->status = executor_run(&next->executor, &next->job, &next->opts, &next->error);
    if (next->status == NUFFT_ERROR_CANCELLED && next->cancelled) report_cancellation(next);
    pthread_mutex_lock(&worker_pool->mutex);
    finish(worker_pool, next);
  }
  return NULL;
}

static int enqueue(worker_pool *worker_pool, request *request, error_record *error) {
  pthread_mutex_lock(&worker_pool->mutex);
  bool grows =
      worker_pool->unfinished_count >= worker_pool->threads && worker_pool->threads < MAX_THREADS;
  int cause = grows ? thread_start(serve, worker_pool) : 0;
  if (grows && !cause) worker_pool->threads++;
  bool served = worker_pool->threads > 0;
  if (served) {
    *worker_pool->end = request;
    worker_pool->end = &request->next;
    worker_pool->unfinished_count++;
    pthread_cond_signal(&worker_pool->submitted);
  }
  pthread_mutex_unlock(&worker_pool->mutex);
  return served ? NUFFT_OK
                : error_raise(error, NUFFT_ERROR_MEMORY,
                              "cannot start a thread for the request: %s", strerror(cause));
}

static bool has_gpu_array(const job *job) {
  int devices[JOB_MAX_ARRAYS];
  pointer_locate(job, devices);
  for (int i = 0; i < job->array_count; i++)
    if (devices[i] != POINTER_HOST) return true;
  return false;
}

static request *create(worker_pool *worker_pool, const executor *bound, const job *job,
                       const nufft_opts *opts) {
  size_t server_bytes = opts->server ? strlen(opts->server) + 1 : 0;
  request *made = malloc(sizeof *made + server_bytes);
  if (!made) return NULL;
  *made = (request){.worker_pool = worker_pool, .bound = bound, .job = *job, .opts = *opts};
  if (bound) made->executor = *bound;
  if (opts->server) made->opts.server = memcpy(made + 1, opts->server, server_bytes);
  made->callers_times = opts->times;
  made->opts.times = &made->times;
  made->opts.progress = is_cancelled;
  made->opts.progress_context = made;
  return made;
}

int request_run(executor *bound, job *job, const nufft_opts *opts, error_record *error) {
  // Work on a GPU's arrays must enter the caller's stream in the caller's order.
  if (!opts->request || has_gpu_array(job))
    return executor_run(job->verb == NUFFT_APPLY ? bound : &(executor){0}, job, opts, error);
  worker_pool *worker_pool = find_worker_pool();
  request *made = worker_pool ? create(worker_pool, bound, job, opts) : NULL;
  int status = made ? enqueue(worker_pool, made, error) : error_no_host_memory(error);
  if (status)
    free(made);
  else
    *opts->request = made;
  return status;
}

static bool is_in_use(const worker_pool *worker_pool, const executor *bound) {
  const request *user = worker_pool->unfinished;
  while (user && user->bound != bound) user = user->next;
  return user != NULL;
}

void request_await_executor(const executor *bound) {
  worker_pool *worker_pool = current;
  if (!is_own(worker_pool)) return;
  pthread_mutex_lock(&worker_pool->mutex);
  while (is_in_use(worker_pool, bound))
    pthread_cond_wait(&worker_pool->finished, &worker_pool->mutex);
  pthread_mutex_unlock(&worker_pool->mutex);
}

// Conditions wait on the wall clock, which can be set. So this waits for a second at most.
static void wait_briefly(worker_pool *worker_pool, double seconds) {
  struct timespec end;
  clock_gettime(CLOCK_REALTIME, &end);
  long nanoseconds = end.tv_nsec + (long)(1e9 * fmin(fmax(seconds, 0), 1));
  end.tv_sec += nanoseconds / 1000000000;
  end.tv_nsec = nanoseconds % 1000000000;
  pthread_cond_timedwait(&worker_pool->finished, &worker_pool->mutex, &end);
}

int nufft_ready(nufft_request request, double seconds) {
  if (!request || !is_own(request->worker_pool)) return 1;
  worker_pool *worker_pool = request->worker_pool;
  double end = clock_seconds() + seconds;
  pthread_mutex_lock(&worker_pool->mutex);
  while (!request->finished && clock_seconds() < end)
    wait_briefly(worker_pool, end - clock_seconds());
  bool finished = request->finished;
  pthread_mutex_unlock(&worker_pool->mutex);
  return finished;
}

void nufft_cancel(nufft_request request) {
  if (!request || !is_own(request->worker_pool)) return;
  request->cancelled = true;
  pthread_mutex_lock(&request->worker_pool->mutex);
  if (!request->started) {
    request->started = true;
    request->status = report_cancellation(request);
    finish(request->worker_pool, request);
  }
  pthread_mutex_unlock(&request->worker_pool->mutex);
}

int nufft_wait(nufft_request request) {
  if (!request) return NUFFT_OK;
  if (!is_own(request->worker_pool))
    return error_raise(options_thread_error(), NUFFT_ERROR_STATE,
                       "the request belongs to the parent of this forked process");
  nufft_ready(request, INFINITY);
  int status = request->status;
  if (status) *options_thread_error() = request->error;
  if (!is_error(status) && request->callers_times) *request->callers_times = request->times;
  free(request);
  return status;
}
