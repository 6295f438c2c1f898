// OpenMP's parallel regions end only when every thread of the team has had a turn, and spin until
// then, so on busy cores each one costs whole time slices. Here the caller starts on the tasks at
// once, and waits only for helpers that joined.
#include "core/base/pool.h"

#include "core/base/clock.h"
#include "core/base/thread.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

// Long enough to bridge the gap between two stages, and far shorter than a time slice.
static const double SPIN_SECONDS = 100e-6;

// Each thread starts on a range of the tasks that is its own in every batch, and then helps with
// the others. So one stage finds the last one's data in the same core's cache, and two cores seldom
// write near each other, which is slow where they share no cache.
typedef struct task_range {
  _Alignas(64) _Atomic int64_t next;
  int64_t end;
} task_range;

enum { MAX_RANGES = 64 };

// Lives on its caller's stack.
typedef struct batch {
  pool_task *run;
  const void *context;
  task_range *ranges;
  int range_count;
  _Atomic bool all_started;
  int wanted; // helpers
  _Atomic int64_t joined, left;
  struct batch *next;
} batch;

typedef struct thread_pool {
  pthread_mutex_t lock; // for all below, and for the counts of helpers in a batch
  pthread_cond_t posted, left;
  batch *batches;
  _Atomic int64_t posts;
  int helpers, numbered;
  void (*prepare)(void);
} thread_pool;

#define EMPTY_POOL                                                                                 \
  {                                                                                                \
    .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, .posted = PTHREAD_COND_INITIALIZER,             \
    .left = PTHREAD_COND_INITIALIZER                                                               \
  }

static thread_pool pool = EMPTY_POOL;
static _Thread_local int64_t worker_limit;

void pool_limit(int64_t workers) { worker_limit = workers; }

// A child has none of its parent's threads.
static void forget_pool(void) { pool = (thread_pool)EMPTY_POOL; }

__attribute__((constructor)) static void watch_for_forks(void) {
  (void)pthread_atfork(NULL, NULL, forget_pool);
}

// False if the counter has not reached the target after a short while.
static bool spin_until(const _Atomic int64_t *counter, int64_t target) {
  if (*counter >= target) return true;
  for (double deadline = clock_seconds() + SPIN_SECONDS; *counter < target;)
    if (clock_seconds() > deadline) return false;
  return true;
}

void pool_await(const _Atomic int64_t *counter, int64_t target) {
  if (spin_until(counter, target)) return;
  while (*counter < target) sched_yield();
}

// Called with the lock held, and releases it while it waits.
static void await_post(void) {
  int64_t next = pool.posts + 1;
  pthread_mutex_unlock(&pool.lock);
  spin_until(&pool.posts, next);
  pthread_mutex_lock(&pool.lock);
  while (pool.posts < next) pthread_cond_wait(&pool.posted, &pool.lock);
}

static void take_tasks(batch *work, int thread, int worker) {
  for (int i = 0; i < work->range_count && !work->all_started; i++) {
    task_range *tasks = &work->ranges[(thread + i) % work->range_count];
    for (int64_t task = tasks->next++; task < tasks->end; task = tasks->next++)
      work->run(work->context, task, worker);
  }
  work->all_started = true;
}

// Called with the lock held, and releases it while it runs tasks.
static void join(batch *work, int thread) {
  int worker = (int)++work->joined;
  pthread_mutex_unlock(&pool.lock);
  take_tasks(work, thread, worker);
  pthread_mutex_lock(&pool.lock);
  work->left++;
  if (work->left == work->joined) pthread_cond_broadcast(&pool.left);
}

static void *help(void *unused) {
  pthread_mutex_lock(&pool.lock);
  if (pool.prepare) pool.prepare();
  int thread = ++pool.numbered;
  for (;;) {
    batch *work = pool.batches;
    while (work && (work->joined == work->wanted || work->all_started)) work = work->next;
    if (work)
      join(work, thread);
    else
      await_post();
  }
  return unused;
}

void pool_run(int workers, int64_t tasks, int64_t series, pool_task *run, const void *context,
              void (*prepare)(void)) {
  if (worker_limit && worker_limit < workers) workers = (int)worker_limit;
  if (workers == 1 || tasks <= 1) {
    for (int64_t task = 0; task < tasks; task++) run(context, task, 0);
    return;
  }
  task_range ranges[MAX_RANGES];
  int count = workers < MAX_RANGES ? workers : MAX_RANGES;
  for (int i = 0; i < count; i++) {
    atomic_init(&ranges[i].next, tasks / series * i / count * series);
    ranges[i].end = tasks / series * (i + 1) / count * series;
  }
  batch work = {run, context, ranges, count, .wanted = workers - 1};
  pthread_mutex_lock(&pool.lock);
  pool.prepare = prepare;
  // If the system refuses a thread, the tasks are shared among fewer.
  while (pool.helpers < work.wanted && thread_start(help, NULL) == 0) pool.helpers++;
  work.next = pool.batches;
  pool.batches = &work;
  pool.posts++;
  pthread_mutex_unlock(&pool.lock);
  pthread_cond_broadcast(&pool.posted);

  take_tasks(&work, 0, 0);
  spin_until(&work.left, work.joined);

  pthread_mutex_lock(&pool.lock);
  while (work.left < work.joined) pthread_cond_wait(&pool.left, &pool.lock);
  batch **link = &pool.batches;
  while (*link != &work) link = &(*link)->next;
  *link = work.next;
  pthread_mutex_unlock(&pool.lock);
}
