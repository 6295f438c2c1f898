// libnufft against a daemon that is absent, stopped, killed or restarted.
#include "tests/daemon/common.h"

#include <glob.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// Each daemon also listens at `endpoint` and `tcp`, which outlast it.
static char folder[] = "/tmp/nufft-test-XXXXXX", endpoint[64], tcp[32];
static test_daemon server;
static test_problem small, large;

#ifdef __SANITIZE_ADDRESS__
// libzmq 4.3.4 loses its own copy of a first frame if the peer goes before the last one is sent.
// Only the slow unwinder sees through libzmq to the name of the call.
#pragma GCC visibility push(default)
const char *__lsan_default_suppressions(void) { return "leak:^send_frame$"; }
const char *__asan_default_options(void) { return "fast_unwind_on_malloc=0"; }
#pragma GCC visibility pop
#endif

static void start_daemon(void) {
  assert_true(test_daemon_start(
      &server, "cpu", (const char *[]){"--listen", endpoint, "--listen", tcp, "--insecure", NULL}));
}

// Returns once the signal has stopped or ended the daemon, and leaves it to be reaped.
static void signal_daemon(int signal) {
  siginfo_t info;
  assert_int_equal(kill(server.pid, signal), 0);
  assert_int_equal(waitid(P_PID, (id_t)server.pid, &info, WEXITED | WSTOPPED | WNOWAIT), 0);
}

typedef struct interruption {
  int signal;
  bool restart;
  double after; // of the call's progress
} interruption;

// Sends the signal once, in the middle of a transfer.
static int interrupt(void *context, double fraction) {
  interruption *pending = context;
  if (fraction <= pending->after || !pending->signal) return 0;
  signal_daemon(pending->signal);
  pending->signal = 0;
  if (!pending->restart) return 0;
  test_daemon_stop(&server);
  start_daemon();
  return 0;
}

static nufft_opts interrupting(const char *where, interruption *interruption) {
  nufft_opts opts = options_for(where);
  opts.progress = interrupt;
  opts.progress_context = interruption;
  return opts;
}

static int run_interrupted(int signal) {
  interruption interruption = {.signal = signal};
  nufft_opts opts = interrupting(endpoint, &interruption);
  return run_one_shot(&large, &opts);
}

static void an_absent_server_is_an_error(void **state) {
  (void)state;
  nufft_opts opts = options_for(endpoint);
  assert_error(run_one_shot(&small, &opts), NUFFT_ERROR_CONNECTION, endpoint);
  opts.server = tcp;
  assert_error(run_one_shot(&small, &opts), NUFFT_ERROR_CONNECTION, tcp);
}

static void a_stopped_server_times_out_and_recovers(void **state) {
  (void)state;
  start_daemon();
  assert_error(run_interrupted(SIGSTOP), NUFFT_ERROR_CONNECTION, "has not answered for 2 s");
  nufft_opts opts = options_for(endpoint);
  assert_error(run_one_shot(&small, &opts), NUFFT_ERROR_CONNECTION, "has not answered");
  kill(server.pid, SIGCONT);
  assert_exact(run_one_shot(&small, &opts), &small);
  await_rest(endpoint, 0);
  assert_true(test_daemon_stop(&server));
}

static void *resume_later(void *unused) {
  usleep(500000);
  kill(server.pid, SIGCONT);
  return unused;
}

// More releases than the connection's buffer holds.
static void destroying_plans_while_the_server_pauses_spares_the_others(void **state) {
  (void)state;
  start_daemon();
  nufft_opts opts = options_for(endpoint);
  enum { PLANS = 1000 };
  nufft_plan plans[PLANS];
  for (int i = 0; i < PLANS; i++) plans[i] = make_plan(&small, &opts);
  signal_daemon(SIGSTOP);
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, resume_later, NULL), 0);
  for (int i = 1; i < PLANS; i++) nufft_destroy(plans[i]);
  pthread_join(thread, NULL);
  await_rest(endpoint, 1);
  assert_exact(run_plan(plans[0], &small), &small);
  nufft_destroy(plans[0]);
  assert_true(test_daemon_stop(&server));
}

static void a_killed_server_is_an_error_and_is_never_replaced(void **state) {
  (void)state;
  start_daemon();
  assert_error(run_interrupted(SIGKILL), NUFFT_ERROR_CONNECTION, endpoint);
  test_daemon_stop(&server);
  nufft_opts opts = options_for(endpoint);
  assert_error(run_one_shot(&small, &opts), NUFFT_ERROR_CONNECTION, endpoint);
}

// Waiting for a new connection is what would make each of them slow.
static void destroying_plans_does_not_look_for_a_dead_tcp_server(void **state) {
  (void)state;
  char own_tcp[32];
  int port = reserve_port(own_tcp);
  assert_true(
      test_daemon_start(&server, "cpu", (const char *[]){"--listen", own_tcp, "--insecure", NULL}));
  nufft_opts opts = options_for(own_tcp);
  enum { PLANS = 4 };
  nufft_plan plans[PLANS];
  for (int i = 0; i < PLANS; i++) plans[i] = make_plan(&small, &opts);
  signal_daemon(SIGKILL);
  test_daemon_stop(&server);
  assert_error(run_plan(plans[0], &small), NUFFT_ERROR_CONNECTION, own_tcp);
  // ZeroMQ closes that call's connection, which was still trying, on a thread of its own.
  usleep(500000);
  assert_int_equal(listen(port, SOMAXCONN), 0);
  for (int i = 0; i < PLANS; i++) assert_int_equal(nufft_destroy(plans[i]), 0);
  assert_int_equal(poll(&(struct pollfd){.fd = port, .events = POLLIN}, 1, 0), 0);
  close(port);
}

typedef struct crowded_call {
  const char *server;
  pthread_t thread;
  int status;
} crowded_call;

static void *make_crowded_call(void *argument) {
  crowded_call *call = argument;
  nufft_opts opts = options_for(call->server);
  nufft_complex c = {0}, f[4];
  call->status = nufft1d1(1, &(double){0}, &c, 1, 1e-3, 4, f, &opts);
  return NULL;
}

// The server can keep only four connections to refuse, so each must go once it has been told.
static void every_call_in_a_crowd_hears_that_a_tcp_server_is_full(void **state) {
  (void)state;
  enum { CALLS = 20, HELD_BACK = 16 };
  char own_tcp[32], pattern[32];
  int port = reserve_port(own_tcp), refused = 0;
  assert_true(
      test_daemon_start(&server, "cpu", (const char *[]){"--listen", own_tcp, "--insecure", NULL}));
  glob_t open;
  snprintf(pattern, sizeof pattern, "/proc/%d/fd/*", server.pid);
  assert_int_equal(glob(pattern, 0, NULL, &open), 0);
  struct rlimit files = {open.gl_pathc + HELD_BACK, open.gl_pathc + HELD_BACK};
  globfree(&open);
  assert_int_equal(prlimit(server.pid, RLIMIT_NOFILE, &files, NULL), 0);
  crowded_call calls[CALLS];
  for (int i = 0; i < CALLS; i++) {
    calls[i].server = own_tcp;
    assert_int_equal(pthread_create(&calls[i].thread, NULL, make_crowded_call, &calls[i]), 0);
  }
  for (int i = 0; i < CALLS; i++) pthread_join(calls[i].thread, NULL);
  assert_true(test_daemon_stop(&server));
  close(port);
  for (int i = 0; i < CALLS; i++) {
    if (calls[i].status) assert_int_equal(calls[i].status, NUFFT_ERROR_SIZE);
    refused += calls[i].status != NUFFT_OK;
  }
  assert_true(refused > 0);
}

static int destroy_plan(void *context, double fraction) {
  nufft_plan *plan = context;
  if (fraction == 0 || !*plan) return 0;
  nufft_destroy(*plan);
  *plan = NULL;
  return 0;
}

static void a_plan_that_is_destroyed_while_every_connection_is_busy_is_released(void **state) {
  (void)state;
  start_daemon();
  for (int i = 0; i < 2; i++) {
    nufft_opts opts = options_for(i ? tcp : endpoint);
    nufft_plan kept = make_plan(&small, &opts), destroyed = make_plan(&small, &opts);
    opts.progress = destroy_plan;
    opts.progress_context = &destroyed;
    assert_exact(run_one_shot(&large, &opts), &large);
    assert_null(destroyed);
    await_rest(server.endpoint, 1);
    nufft_destroy(kept);
    await_rest(server.endpoint, 0);
  }
  assert_true(test_daemon_stop(&server));
}

static void a_one_shot_rides_out_a_restart(void **state) {
  (void)state;
  start_daemon();
  for (int i = 0; i < 4; i++) {
    interruption restart = {.signal = i % 2 ? SIGINT : SIGKILL, .restart = true};
    nufft_opts opts = interrupting(i / 2 ? tcp : endpoint, &restart);
    assert_exact(run_one_shot(&large, &opts), &large);
    assert_int_equal(restart.signal, 0);
  }
  assert_true(test_daemon_stop(&server));
}

// Half of the output has been written over the input by then.
static void a_call_in_place_is_not_repeated_on_its_own_output(void **state) {
  (void)state;
  start_daemon();
  enum { POINTS = 5 * POINTS_PAST_CREDIT / 2 };
  test_problem problem = make_problem(2, POINTS, 10);
  interruption restart = {.signal = SIGKILL, .restart = true, .after = 0.7};
  nufft_opts opts = interrupting(endpoint, &restart);
  nufft_complex *both = memset(problem.c, 0, 10 * sizeof *both);
  assert_error(nufft1d2(POINTS, problem.coordinates[0], both, 1, 1e-3, 10, both, &opts),
               NUFFT_ERROR_CONNECTION, "died");
  test_problem_destroy(&problem);
  assert_true(test_daemon_stop(&server));
}

static void a_plan_says_that_a_restart_lost_its_points(void **state) {
  (void)state;
  start_daemon();
  nufft_opts opts = options_for(endpoint);
  nufft_plan old = make_plan(&small, &opts);
  signal_daemon(SIGKILL);
  test_daemon_stop(&server);
  start_daemon();
  // It gets the number that the old handle had.
  nufft_plan fresh = make_plan(&small, &opts);
  assert_error(run_plan(old, &small), NUFFT_ERROR_LOST, "restarted");
  assert_int_equal(set_points(old, &small), 0);
  assert_exact(run_plan(old, &small), &small);
  assert_exact(run_plan(fresh, &small), &small);
  nufft_destroy(old);
  assert_true(test_daemon_stop(&server));
  assert_int_equal(nufft_destroy(fresh), 0);
}

int main(void) {
  if (!mkdtemp(folder)) return 1;
  snprintf(endpoint, sizeof endpoint, "ipc://%s/socket", folder);
  int holder = reserve_port(tcp);
  setenv("NUFFT_TIMEOUT", "2", 1);
  small = make_problem(1, 100, 50);
  large = make_problem(1, POINTS_PAST_CREDIT, 10);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_absent_server_is_an_error),
      cmocka_unit_test(a_stopped_server_times_out_and_recovers),
      cmocka_unit_test(destroying_plans_while_the_server_pauses_spares_the_others),
      cmocka_unit_test(a_killed_server_is_an_error_and_is_never_replaced),
      cmocka_unit_test(destroying_plans_does_not_look_for_a_dead_tcp_server),
      cmocka_unit_test(a_plan_that_is_destroyed_while_every_connection_is_busy_is_released),
      cmocka_unit_test(every_call_in_a_crowd_hears_that_a_tcp_server_is_full),
      cmocka_unit_test(a_one_shot_rides_out_a_restart),
      cmocka_unit_test(a_call_in_place_is_not_repeated_on_its_own_output),
      cmocka_unit_test(a_plan_says_that_a_restart_lost_its_points)};
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  close(holder);
  test_problem_destroy(&small);
  test_problem_destroy(&large);
  // It is empty only if the last daemon removed its socket and its lock.
  return failures || rmdir(folder) != 0;
}
