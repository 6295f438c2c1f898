// Runs numbered tasks on the calling thread and a pool of helpers, which all callers share and
// which lasts as long as the process. Any thread may call these. A process may fork between calls.
#ifndef NUFFT_CORE_CPU_THREADS_H
#define NUFFT_CORE_CPU_THREADS_H

#include <stdint.h>

typedef void threads_task(const void *context, int64_t task, int worker);

// The smaller of OMP_NUM_THREADS and the number of processors that this thread may run on.
int threads_available(void);

// How many of `threads` are worth using for this much work: 1 if it is tiny.
int threads_workers(int threads, int64_t tasks, double seconds);

// Blocks until all tasks are done. They start in order, so a task may wait for an earlier one.
// `worker` is below `workers`, and no two running tasks share it. One worker starts no threads.
void threads_run(int workers, int64_t tasks, threads_task *run, const void *context);

// For a task that depends on earlier ones, which advance the counter.
void threads_await(const _Atomic int64_t *counter, int64_t target);

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t round_up(int64_t a, int64_t b) { return divide_up(a, b) * b; }

#endif
