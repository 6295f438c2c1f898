// Runs numbered tasks on the calling thread and a pool of helpers, which all callers in a library
// share and which lasts as long as the process. Any thread may call these. A process may fork
// between calls.
#ifndef NUFFT_CORE_BASE_POOL_H
#define NUFFT_CORE_BASE_POOL_H

#include <stdint.h>

typedef void pool_task(const void *context, int64_t task, int worker);

// Blocks until all tasks are done. They come in series of `series`, which divides `tasks`. Those of
// one series start in order, so a task may wait for an earlier one of its own.
// `worker` is below `workers`, and no two running tasks share it. One worker starts no threads.
// A new helper first calls `prepare`, unless that is NULL.
void pool_run(int workers, int64_t tasks, int64_t series, pool_task *run, const void *context,
              void (*prepare)(void));

// Caps the workers of this thread's later calls of pool_run. 0 lifts the cap.
void pool_limit(int64_t workers);

// For a task that depends on earlier ones, which advance the counter.
void pool_await(const _Atomic int64_t *counter, int64_t target);

#endif
