// libnufft against a daemon that is absent, stopped, killed or restarted.
#include "tests/daemon/common.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// Each daemon also listens at `endpoint`, which outlasts it.
static char folder[] = "/tmp/nufft-test-XXXXXX", endpoint[64];
static test_daemon server;
static test_problem small, large;

#ifdef __SANITIZE_ADDRESS__
// libzmq 4.3.4 loses its own copy of a first frame if the peer goes before the last one is sent.
// Only the slow unwinder sees through libzmq to the name of the call.
#pragma GCC visibility push(default)
const char *__lsan_default_suppressions(void) { return "leak:^zmq_send$"; }
const char *__asan_default_options(void) { return "fast_unwind_on_malloc=0"; }
#pragma GCC visibility pop
#endif

static void start_daemon(void) {
  assert_true(test_daemon_start(&server, "cpu", (const char *[]){"--listen", endpoint, NULL}));
}

// Returns once the signal has stopped or ended the daemon, and leaves it to be reaped.
static void signal_daemon(int signal) {
  siginfo_t info;
  assert_int_equal(kill(server.pid, signal), 0);
  assert_int_equal(waitid(P_PID, (id_t)server.pid, &info, WEXITED | WSTOPPED | WNOWAIT), 0);
}

// Sends the signal once, when part of the input has been sent.
static int signal_in_transfer(void *context, double fraction) {
  int *signal = context;
  if (fraction == 0 || !*signal) return 0;
  signal_daemon(*signal);
  *signal = 0;
  return 0;
}

static int run_interrupted(int signal) {
  nufft_opts opts = options_for(endpoint);
  opts.progress = signal_in_transfer;
  opts.progress_context = &signal;
  return run_one_shot(&large, &opts);
}

static void an_absent_server_is_an_error(void **state) {
  (void)state;
  char tcp[32];
  int holder = reserve_port(tcp);
  nufft_opts opts = options_for(endpoint);
  assert_error(run_one_shot(&small, &opts), NUFFT_ERROR_CONNECTION, endpoint);
  opts.server = tcp;
  assert_error(run_one_shot(&small, &opts), NUFFT_ERROR_CONNECTION, tcp);
  close(holder);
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

static void a_killed_server_is_an_error_and_is_never_replaced(void **state) {
  (void)state;
  start_daemon();
  assert_error(run_interrupted(SIGKILL), NUFFT_ERROR_CONNECTION, endpoint);
  test_daemon_stop(&server);
  nufft_opts opts = options_for(endpoint);
  assert_error(run_one_shot(&small, &opts), NUFFT_ERROR_CONNECTION, endpoint);
}

static void a_shutdown_fails_the_jobs_in_flight(void **state) {
  (void)state;
  start_daemon();
  assert_int_equal(run_interrupted(SIGINT), NUFFT_ERROR_CONNECTION);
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
  setenv("NUFFT_TIMEOUT", "2", 1);
  small = make_problem(1, 100, 50);
  large = make_problem(1, POINTS_PAST_WINDOW, 10);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_absent_server_is_an_error),
      cmocka_unit_test(a_stopped_server_times_out_and_recovers),
      cmocka_unit_test(a_killed_server_is_an_error_and_is_never_replaced),
      cmocka_unit_test(a_shutdown_fails_the_jobs_in_flight),
      cmocka_unit_test(a_plan_says_that_a_restart_lost_its_points)};
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  test_problem_destroy(&small);
  test_problem_destroy(&large);
  // It is empty only if the last daemon removed its socket and its lock.
  return failures || rmdir(folder) != 0;
}
