// A long run of mixed requests leaves memory and descriptors flat, in the daemon and in its client.
// The argument is the number of requests.
#include "tests/daemon/common.h"

#include <dirent.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3, SHAPES = 24, ROUNDS = 10, SETTLING_ROUNDS = 3 };

// Allocators settle within this. At a million requests it is a leak of six bytes in each.
enum { SLACK_BYTES = 4 << 20 };
// A client keeps up to a window of buffers for TCP, once it has had that many in flight.
enum { SPARE_CHUNK_BYTES = 8 << 20 };

static test_daemon server;
static char tcp[32];
static long total_requests = 20000;

typedef struct worker {
  pthread_t thread;
  test_problem problems[SHAPES];
  nufft_complex expected[SHAPES]; // the first output; the CPU's results repeat bit for bit
  nufft_plan plan;                // of the first problem
  long turn, requests;
  bool failed;
} worker;

static bool repeats(const worker *worker, int shape, const test_problem *problem, int status) {
  return !status && *(nufft_complex *)test_problem_output(problem).data == worker->expected[shape];
}

static bool use_new_plan(worker *worker, int shape, const nufft_opts *opts) {
  test_problem *problem = &worker->problems[shape];
  nufft_plan plan = make_plan(problem, opts);
  bool good = repeats(worker, shape, problem, run_plan(plan, problem));
  worker->requests += 2;
  return !nufft_destroy(plan) && good;
}

static bool use_new_block(worker *worker, int shape, const nufft_opts *opts) {
  test_problem shared = worker->problems[shape];
  shared.c = nufft_alloc((size_t)test_problem_c(&shared).bytes);
  memcpy(shared.c, worker->problems[shape].c, (size_t)test_problem_c(&shared).bytes);
  bool good = repeats(worker, shape, &shared, run_one_shot(&shared, opts));
  return !nufft_free(shared.c) && good;
}

static bool send_bad_point(const nufft_opts *opts) {
  nufft_complex c = 1, f[4];
  return nufft1d1(1, &(double){NAN}, &c, 1, 1e-6, 4, f, opts) == NUFFT_ERROR_POINT;
}

static int cancel_midway(void *calls, double fraction) {
  (void)fraction;
  return ++*(int *)calls == 2;
}

static bool cancel(test_problem *problem, nufft_opts opts) {
  opts.progress = cancel_midway;
  opts.progress_context = &(int){0};
  return run_one_shot(problem, &opts) == NUFFT_ERROR_CANCELLED;
}

static bool take_turn(worker *worker) {
  long turn = worker->turn++;
  // The last shape is large, and so is rare.
  int shape = turn % 101 == 0 ? SHAPES - 1 : (int)(turn % (SHAPES - 1));
  test_problem *problem = &worker->problems[shape];
  nufft_opts opts = options_for(turn % 7 < 2 ? tcp : server.endpoint);
  worker->requests++;
  switch (turn % 16) {
  case 0:
  case 1:
    return use_new_plan(worker, shape, &opts);
  case 2:
    return use_new_block(worker, shape, &opts);
  case 3:
    return send_bad_point(&opts);
  case 4:
    return cancel(problem, opts);
  case 5:
    return status_of(opts.server).handles >= THREADS;
  case 6:
  case 7:
    return repeats(worker, 0, worker->problems, run_plan(worker->plan, worker->problems));
  default:
    return repeats(worker, shape, problem, run_one_shot(problem, &opts));
  }
}

static void *work_one_round(void *argument) {
  worker *worker = argument;
  for (long end = worker->requests + total_requests / ROUNDS / THREADS + 1;
       !worker->failed && worker->requests < end;)
    worker->failed = !take_turn(worker);
  if (worker->failed) print_error("turn %ld failed: %s\n", worker->turn - 1, nufft_last_error());
  return NULL;
}

// Clients that come, leave a plan behind, and are killed.
static void churn_processes(worker *worker) {
  for (long i = 0; i <= total_requests / ROUNDS / 500; i++) {
    pid_t child = fork();
    if (child == 0) {
      nufft_opts opts = options_for(i % 2 ? tcp : server.endpoint);
      make_plan(&worker->problems[1], &opts);
      raise(SIGKILL);
    }
    waitpid(child, NULL, 0);
  }
}

typedef struct usage {
  int64_t bytes, descriptors;
} usage;

// Rings are left out. How many a client has depends on how its threads happened to overlap.
static usage measure(pid_t process) {
  char path[64];
  malloc_trim(0);
  snprintf(path, sizeof path, "/proc/%d/status", process);
  usage usage = {.bytes = test_proc_bytes(path, "RssAnon")};
  snprintf(path, sizeof path, "/proc/%d/fd", process);
  DIR *folder = opendir(path);
  assert_non_null(folder);
  while (readdir(folder)) usage.descriptors++;
  closedir(folder);
  return usage;
}

// The daemon hands its spare memory back a moment after its last job, so this waits for that.
static void assert_flat(const char *who, pid_t process, usage settled, int64_t slack_bytes) {
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__ // which hold on to freed memory
  slack_bytes = INT64_MAX;
#endif
  usage last = measure(process);
  for (int tries = 0; tries < 300 && last.bytes - settled.bytes > slack_bytes; tries++) {
    usleep(100000);
    last = measure(process);
  }
  print_message("%s: from %.1f MiB and %ld descriptors to %.1f MiB and %ld\n", who,
                (double)settled.bytes / (1 << 20), (long)settled.descriptors,
                (double)last.bytes / (1 << 20), (long)last.descriptors);
  // If threads had not overlapped before, each may yet open a connection on each transport.
  assert_true(last.descriptors <= settled.descriptors + 6L * (THREADS - 1));
  assert_true(last.bytes - settled.bytes <= slack_bytes);
}

static void prepare(worker *worker, int number) {
  nufft_opts opts = options_for(server.endpoint);
  for (int shape = 0; shape < SHAPES; shape++) {
    test_problem *problem = &worker->problems[shape];
    *problem = make_problem(1 + shape % 2, shape == SHAPES - 1 ? 200000 : 20 + 37 * shape,
                            16 + 5 * shape + number);
    assert_exact(run_one_shot(problem, &opts), problem);
    worker->expected[shape] = *(nufft_complex *)test_problem_output(problem).data;
  }
  worker->plan = make_plan(worker->problems, &opts);
}

static void mixed_requests_leave_nothing_behind(void **state) {
  (void)state;
  static worker workers[THREADS];
  usage daemon_usage = {0}, own_usage = {0};
  for (int i = 0; i < THREADS; i++) prepare(&workers[i], i);
  for (int round = 1; round <= ROUNDS; round++) {
    for (int i = 0; i < THREADS; i++)
      assert_int_equal(pthread_create(&workers[i].thread, NULL, work_one_round, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++) pthread_join(workers[i].thread, NULL);
    for (int i = 0; i < THREADS; i++) assert_false(workers[i].failed);
    churn_processes(workers);
    await_rest(server.endpoint, THREADS);
    if (round != SETTLING_ROUNDS) continue;
    sleep(1);
    daemon_usage = measure(server.pid);
    own_usage = measure(getpid());
  }
  assert_flat("the daemon", server.pid, daemon_usage, SLACK_BYTES);
  assert_flat("the client", getpid(), own_usage, SLACK_BYTES + SPARE_CHUNK_BYTES);
  for (int i = 0; i < THREADS; i++) nufft_destroy(workers[i].plan);
  await_rest(server.endpoint, 0);
}

int main(int argc, char **argv) {
  if (argc > 1) total_requests = strtol(argv[1], NULL, 10);
  int holder = reserve_port(tcp);
  // The cache is too small for all the shapes, so that plans come and go too.
  const char *arguments[] = {"--listen", tcp, "--insecure", "--cache", "3M", "--idle", "0.1", NULL};
  if (!test_daemon_start(&server, "cpu", arguments)) return 1;
  close(holder);
  const struct CMUnitTest tests[] = {cmocka_unit_test(mixed_requests_leave_nothing_behind)};
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  return !test_daemon_stop(&server) || failures;
}
