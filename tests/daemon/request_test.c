// Submit and wait, through a daemon and in the embedded engine.
#include "tests/daemon/common.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { IN_FLIGHT = 12 };

static test_daemon server;

static void one_thread_keeps_many_transforms_in_flight(void **state) {
  (void)state;
  for (int remote = 0; remote < 2; remote++) {
    nufft_opts opts = options_for(remote ? server.endpoint : "embedded");
    test_problem points = make_problem(1, 3000, 70), twins[IN_FLIGHT];
    nufft_plan plan = make_plan(&points, &opts);
    nufft_request requests[IN_FLIGHT];
    for (int i = 0; i < IN_FLIGHT; i++) {
      test_problem *twin = &twins[i];
      *twin = test_problem_create_twin(&points, i % 3 == 1);
      opts.request = &requests[i];
      int status = i % 3 == 0   ? nufft_submit(plan, twin->c, twin->f, &requests[i])
                   : i % 3 == 1 ? nufft_submit_adjoint(plan, twin->c, twin->f, &requests[i])
                                : run_one_shot(twin, &opts);
      assert_int_equal(status, 0);
      assert_non_null(requests[i]);
    }
    nufft_destroy(plan);
    for (int i = IN_FLIGHT - 1; i >= 0; i--) {
      assert_exact(nufft_wait(requests[i]), &twins[i]);
      test_problem_destroy_twin(&twins[i]);
    }
    test_problem_destroy(&points);
  }
}

static void shapes_fail_at_submission_and_values_at_the_wait(void **state) {
  (void)state;
  test_problem problem = make_problem(1, 10, 10);
  nufft_opts opts = options_for(server.endpoint);
  nufft_request request = (nufft_request)&opts;
  opts.request = &request;
  problem.tol = NAN;
  assert_error(run_one_shot(&problem, &opts), NUFFT_ERROR_ARGUMENT, "tol");
  assert_null(request);
  assert_int_equal(nufft_wait(request), 0);
  problem.tol = 1e-9;
  ((double *)problem.coordinates[0])[7] = NAN;
  assert_int_equal(run_one_shot(&problem, &opts), 0);
  assert_error(nufft_wait(request), NUFFT_ERROR_POINT, "x[7]");
  test_problem_destroy(&problem);
}

static void a_wait_can_time_out_and_a_request_be_cancelled(void **state) {
  (void)state;
  test_problem problems[IN_FLIGHT];
  nufft_request requests[IN_FLIGHT];
  nufft_opts opts = options_for(server.endpoint);
  kill(server.pid, SIGSTOP);
  waitpid(server.pid, NULL, WUNTRACED);
  for (int i = 0; i < IN_FLIGHT; i++) {
    problems[i] = make_problem(1, 100, 20 + i);
    opts.request = &requests[i];
    assert_int_equal(run_one_shot(&problems[i], &opts), 0);
  }
  assert_false(nufft_ready(requests[0], 0.05));
  pid_t child = fork();
  if (child == 0) _exit(nufft_wait(requests[0]) != NUFFT_ERROR_STATE);
  assert_child_succeeds(child);
  nufft_cancel(requests[IN_FLIGHT - 1]);
  assert_true(nufft_ready(requests[IN_FLIGHT - 1], 0));
  assert_error(nufft_wait(requests[IN_FLIGHT - 1]), NUFFT_ERROR_CANCELLED, "was cancelled");
  kill(server.pid, SIGCONT);
  for (int i = 0; i < IN_FLIGHT - 1; i++) assert_exact(nufft_wait(requests[i]), &problems[i]);
  for (int i = 0; i < IN_FLIGHT; i++) test_problem_destroy(&problems[i]);
}

static void *resume_later(void *unused) {
  usleep(100000);
  kill(server.pid, SIGCONT);
  return unused;
}

static void a_plan_with_no_points_waits_for_its_requests_too(void **state) {
  (void)state;
  test_problem problem = make_problem(1, 0, 10);
  nufft_opts opts = options_for(server.endpoint);
  nufft_plan plan = make_plan(&problem, &opts);
  kill(server.pid, SIGSTOP);
  waitpid(server.pid, NULL, WUNTRACED);
  nufft_request request = NULL;
  assert_int_equal(nufft_submit(plan, problem.c, problem.f, &request), 0);
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, resume_later, NULL), 0);
  nufft_destroy(plan);
  bool was_ready = nufft_ready(request, 0);
  pthread_join(thread, NULL);
  assert_int_equal(nufft_wait(request), 0);
  assert_true(was_ready);
  test_problem_destroy(&problem);
}

static void a_negative_nthreads_is_refused(void **state) {
  (void)state;
  test_problem problem = make_problem(1, 10, 10);
  nufft_opts opts = options_for(server.endpoint);
  opts.nthreads = -1;
  assert_error(run_one_shot(&problem, &opts), NUFFT_ERROR_ARGUMENT, "nthreads is -1");
  nufft_plan plan = NULL;
  assert_error(nufft_makeplan(1, 1, problem.modes, 1, 1, 1e-6, &plan, &opts), NUFFT_ERROR_ARGUMENT,
               "nthreads is -1");
  opts.size = offsetof(nufft_opts, nthreads); // that of 0.1.0
  assert_exact(run_one_shot(&problem, &opts), &problem);
  test_problem_destroy(&problem);
}

int main(void) {
  setenv("NUFFT_DEVICE", "cpu", 1);
  if (!test_daemon_start(&server, "cpu", NULL)) return 1;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(one_thread_keeps_many_transforms_in_flight),
      cmocka_unit_test(shapes_fail_at_submission_and_values_at_the_wait),
      cmocka_unit_test(a_plan_with_no_points_waits_for_its_requests_too),
      cmocka_unit_test(a_negative_nthreads_is_refused),
      cmocka_unit_test(a_wait_can_time_out_and_a_request_be_cancelled)};
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  return !test_daemon_stop(&server) || failures;
}
