// OpenMP supplies the settings, but not the threads: core/base/pool.c says why.
#include "core/cpu/runtime/threads.h"

#include <omp.h>
#include <sched.h>

// Waking helpers costs tens of microseconds.
static const double TINY_SECONDS = 150e-6;

int threads_available(void) { return (int)smaller(omp_get_max_threads(), omp_get_num_procs()); }

int threads_workers(int threads, int64_t tasks, double seconds) {
  return seconds < TINY_SECONDS ? 1 : (int)smaller(threads, tasks);
}

// With OMP_PROC_BIND, a new thread inherits the one place that OpenMP bound its creator to.
static void widen_to_all_places(void) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (int place = 0; place < omp_get_num_places(); place++) {
    int processors[CPU_SETSIZE], count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE) return;
    omp_get_place_proc_ids(place, processors);
    for (int i = 0; i < count; i++) CPU_SET(processors[i], &mask);
  }
  if (CPU_COUNT(&mask) > 0) (void)sched_setaffinity(0, sizeof mask, &mask);
}

void threads_run_series(int workers, int64_t tasks, int64_t series, threads_task *run,
                        const void *context) {
  pool_run(workers, tasks, series, run, context, widen_to_all_places);
}

void threads_run(int workers, int64_t tasks, threads_task *run, const void *context) {
  threads_run_series(workers, tasks, 1, run, context);
}

void threads_await(const _Atomic int64_t *counter, int64_t target) { pool_await(counter, target); }
