#include "core/cpu/threads.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

// Waking a team costs tens of microseconds.
static const double TINY_SECONDS = 150e-6;

// libgomp would wait in the child for threads that exist only in the parent. Dismissing the
// forking thread's team lets both processes start a new one.
static void dismiss_team(void) { (void)omp_pause_resource_all(omp_pause_soft); }

__attribute__((constructor)) static void watch_for_forks(void) {
  (void)pthread_atfork(dismiss_team, NULL, NULL);
}

int threads_available(void) { return (int)smaller(omp_get_max_threads(), omp_get_num_procs()); }

int threads_workers(int threads, int64_t tasks, double seconds) {
  return seconds < TINY_SECONDS ? 1 : (int)smaller(threads, tasks);
}

void threads_run(int workers, int64_t tasks, threads_task *run, const void *context) {
  if (workers == 1 || tasks == 1) {
    for (int64_t task = 0; task < tasks; task++) run(context, task, 0);
    return;
  }
  _Atomic int64_t next = 0;
  // The team keeps one size, because libgomp ends the threads that a smaller team leaves out.
#pragma omp parallel num_threads(threads_available())
  {
    int worker = omp_get_thread_num();
    while (worker < workers) {
      int64_t task = atomic_fetch_add(&next, 1);
      if (task >= tasks) break;
      run(context, task, worker);
    }
  }
}
