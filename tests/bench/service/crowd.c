// The measures that take several client processes.
#include "tests/bench/service/bench.h"

#include "core/base/clock.h"
#include "tests/support/testing.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CLIENTS = 16, NEW_PROCESSES = 9, MAX_SAMPLES = 100000 };

static const char small_case[] = "^2d1-small$";

// In memory that the children share.
typedef struct tally {
  atomic_int started;
  atomic_long calls;
  atomic_bool over;
} tally;

typedef void change_problem(test_problem *problem);

static tally *make_tally(void) {
  tally *made = mmap(NULL, sizeof *made, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (made == MAP_FAILED) bench_fail("a tally", "there is no memory");
  return made;
}

static void start_looper(const bench *bench, test_problem *problem, change_problem *change,
                         tally *tally) {
  fflush(stdout);
  if (fork() != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  workload_run(problem, &bench->opts);
  for (tally->started++; !tally->over; tally->calls++) {
    if (change) change(problem);
    workload_run(problem, &bench->opts);
  }
  workload_check(problem);
  _exit(0);
}

static void await_child(int options) {
  int status = 0;
  if (waitpid(0, &status, options) > 0 && status) bench_fail("a client", "it failed");
}

static void await_loopers(const tally *tally, int count) {
  for (; tally->started < count; usleep(1000)) await_child(WNOHANG);
}

static void stop_loopers(tally *tally, int count) {
  tally->over = true;
  for (int i = 0; i < count; i++) await_child(0);
  munmap(tally, sizeof *tally);
}

void run_first_result(const bench *bench) {
  test_problem problem = workload_create(bench, small_case);
  workload_run(&problem, &bench->opts);
  workload_check(&problem);
  test_problem_destroy(&problem);
}

void measure_first_result(const bench *bench) {
  test_path self = test_build_path("tests/service_bench");
  double seconds[NEW_PROCESSES];
  run_first_result(bench);
  for (int i = 0; i < NEW_PROCESSES; i++) {
    double start = clock_seconds();
    if (vfork() == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork): fork would be timed
      execl(self.text, self.text, bench->cases, bench->device, FIRST_RESULT_ARGUMENT, NULL);
      _exit(1);
    }
    await_child(0);
    seconds[i] = clock_seconds() - start;
  }
  printf("a new process, from start to exit, with one small result  %.1f ms\n",
         1e3 * quantile(seconds, NEW_PROCESSES, 0.5));
}

void measure_throughput(const bench *bench) {
  test_problem problem = workload_create(bench, small_case);
  tally *tally = make_tally();
  for (int i = 0; i < CLIENTS; i++) start_looper(bench, &problem, NULL, tally);
  await_loopers(tally, CLIENTS);
  long before = tally->calls;
  double start = clock_seconds();
  usleep((useconds_t)(1e6 * bench->seconds));
  printf("2d1-small from %d processes  %.0f a second\n", CLIENTS,
         (double)(tally->calls - before) / (clock_seconds() - start));
  stop_loopers(tally, CLIENTS);
  test_problem_destroy(&problem);
}

static void time_beside(const bench *bench, const char *label, test_problem *other,
                        change_problem *change) {
  static double seconds[MAX_SAMPLES];
  test_problem small = workload_create(bench, small_case);
  workload_run(&small, &bench->opts);
  tally *tally = make_tally();
  start_looper(bench, other, change, tally);
  await_loopers(tally, 1);
  int count = 0;
  for (double end = clock_seconds() + bench->seconds; clock_seconds() < end && count < MAX_SAMPLES;)
    seconds[count++] = workload_run(&small, &bench->opts);
  workload_check(&small);
  printf("2d1-small beside %s (%ld of them)  p50 %.2f ms, p99 %.2f ms, worst %.1f ms of %d\n",
         label, tally->calls, 1e3 * quantile(seconds, count, 0.5),
         1e3 * quantile(seconds, count, 0.99), 1e3 * quantile(seconds, count, 1), count);
  stop_loopers(tally, 1);
  test_problem_destroy(&small);
  test_problem_destroy(other);
}

// Each size is a little smaller than the last, and so needs another FFT in the same arrays.
static void shrink_modes(test_problem *problem) {
  problem->modes[0] = problem->modes[0] > 1000 ? problem->modes[0] * 97 / 100 : 99991;
}

void measure_interference(const bench *bench) {
  test_problem coils = workload_create(bench, "^3d1-mri-coils$");
  time_beside(bench, "3d1-mri-coils", &coils, NULL);
  test_problem shrinking = {
      .type = 1, .dim = 1, .tol = 1e-9, .modes = {100000}, .points = 1000, .random = {1}};
  test_problem_create(&shrinking);
  time_beside(bench, "new plans", &shrinking, shrink_modes);
}
