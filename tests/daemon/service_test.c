// libnufft against one healthy daemon, on ipc and on loopback TCP.
#include "tests/daemon/common.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static test_daemon server;
static char tcp[32];

static void arrays_of_any_size_cross_both_transports(void **state) {
  (void)state;
  // 65536 complex values fill one chunk, and 524288 one window.
  static const int64_t sizes[] = {0, 1, 65536, 65537, 524288, 1500001};
  for (int i = 0; i < 2 * TEST_COUNT(sizes); i++) {
    test_problem problem = make_problem(1 + i % 2, sizes[i / 2], 40);
    test_reference reference = test_reference_create(&problem);
    for (int transport = 0; transport < 2; transport++) {
      nufft_opts opts = options_for(transport ? tcp : server.endpoint);
      test_errors errors = {0};
      assert_int_equal(run_one_shot(&problem, &opts), 0);
      test_errors_add(&errors, &problem, &reference);
      nufft_plan plan = make_plan(&problem, &opts);
      assert_int_equal(run_plan(plan, &problem), 0);
      test_errors_add(&errors, &problem, &reference);
      assert_true(test_errors_within(&errors, &problem, false));
      nufft_destroy(plan);
    }
    test_reference_destroy(&reference);
    test_problem_destroy(&problem);
  }
  await_rest(server.endpoint, 0);
}

// A problem whose output has been checked once. The CPU's results then repeat bit for bit.
typedef struct repeater {
  test_problem problem;
  void *expected;
  nufft_opts opts;
  nufft_plan plan;
} repeater;

static repeater make_repeater(int number, const char *endpoint) {
  repeater made = {make_problem(1 + number % 2, number % 4 ? 500 + number : 70000, 90 + number),
                   .opts = options_for(endpoint)};
  made.plan = make_plan(&made.problem, &made.opts);
  assert_exact(run_plan(made.plan, &made.problem), &made.problem);
  test_values output = test_problem_output(&made.problem);
  made.expected = memcpy(test_allocate(output.bytes, 1), output.data, (size_t)output.bytes);
  return made;
}

static void destroy_repeater(repeater *repeater) {
  nufft_destroy(repeater->plan);
  test_problem_destroy(&repeater->problem);
  free(repeater->expected);
}

static bool repeats(repeater *repeater, int status) {
  test_values output = test_problem_output(&repeater->problem);
  if (status) print_error("%s\n", nufft_last_error());
  return !status && memcmp(output.data, repeater->expected, (size_t)output.bytes) == 0;
}

// NULL if a call went wrong.
static void *repeat(void *argument) {
  repeater *own = argument;
  for (int round = 0; round < 15; round++)
    if (!repeats(own, run_one_shot(&own->problem, &own->opts)) ||
        set_points(own->plan, &own->problem) || !repeats(own, run_plan(own->plan, &own->problem)))
      return NULL;
  return own;
}

static void many_threads_and_processes_share_the_daemon(void **state) {
  (void)state;
  enum { EACH = 8 };
  repeater repeaters[EACH];
  pthread_t threads[EACH];
  pid_t children[EACH];
  for (int i = 0; i < EACH; i++) repeaters[i] = make_repeater(i, i % 3 ? server.endpoint : tcp);
  for (int i = 0; i < EACH; i++)
    if ((children[i] = fork()) == 0) _exit(!repeat(&repeaters[i]));
  for (int i = 0; i < EACH; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, repeat, &repeaters[i]), 0);
  for (int i = 0; i < EACH; i++) {
    void *result = NULL;
    pthread_join(threads[i], &result);
    assert_non_null(result);
    assert_child_succeeds(children[i]);
    destroy_repeater(&repeaters[i]);
  }
  await_rest(server.endpoint, 0);
}

static void a_child_cannot_disturb_its_parents_plan(void **state) {
  (void)state;
  repeater own = make_repeater(1, server.endpoint);
  pid_t child = fork();
  if (child == 0) {
    bool refused = run_plan(own.plan, &own.problem) == NUFFT_ERROR_LOST;
    _exit(!refused || nufft_destroy(own.plan));
  }
  assert_child_succeeds(child);
  assert_true(repeats(&own, run_plan(own.plan, &own.problem)));
  destroy_repeater(&own);
}

static void a_child_can_use_the_embedded_engine(void **state) {
  (void)state;
  repeater own = make_repeater(0, "embedded");
  pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit(!repeats(&own, run_plan(own.plan, &own.problem)) || !repeat(&own));
  }
  assert_child_succeeds(child);
  destroy_repeater(&own);
}

// Raises the signal once, when part of the input has been sent.
static int raise_in_transfer(void *context, double fraction) {
  int *signal = context;
  if (fraction == 0 || !*signal) return 0;
  raise(*signal);
  return *signal = 0;
}

static void a_stopped_client_holds_up_no_one_and_carries_on(void **state) {
  (void)state;
  repeater own = make_repeater(0, server.endpoint);
  test_problem large = make_problem(1, POINTS_PAST_CREDIT, 10);
  assert_exact(run_one_shot(&large, &own.opts), &large);
  nufft_complex expected = *(nufft_complex *)large.f;
  pid_t child = fork();
  if (child == 0) {
    own.opts.progress = raise_in_transfer;
    own.opts.progress_context = &(int){SIGSTOP};
    _exit(run_one_shot(&large, &own.opts) || *(nufft_complex *)large.f != expected);
  }
  waitpid(child, NULL, WUNTRACED);
  assert_non_null(repeat(&own));
  assert_exact(run_one_shot(&large, &own.opts), &large);
  assert_int_equal(status_of(server.endpoint).jobs_active, 1);
  kill(child, SIGCONT);
  assert_child_succeeds(child);
  destroy_repeater(&own);
  test_problem_destroy(&large);
}

static void a_living_child_does_not_keep_a_dead_parents_plan(void **state) {
  (void)state;
  int lifeline[2];
  assert_int_equal(pipe(lifeline), 0);
  pid_t parent = fork();
  if (parent == 0) {
    close(lifeline[1]);
    test_problem problem = make_problem(1, 10, 10);
    nufft_opts opts = options_for(server.endpoint);
    make_plan(&problem, &opts);
    _exit(fork() == 0 ? (int)read(lifeline[0], &(char){0}, 1) : 0);
  }
  assert_child_succeeds(parent);
  await_rest(server.endpoint, 0);
  close(lifeline[0]);
  close(lifeline[1]);
}

static void a_dead_client_is_freed_and_an_idle_one_is_not(void **state) {
  (void)state;
  repeater idle = make_repeater(1, server.endpoint);
  test_problem large = make_problem(1, POINTS_PAST_CREDIT, 10);
  int64_t clients = status_of(server.endpoint).clients;
  for (int transport = 0; transport < 2; transport++) {
    pid_t child = fork();
    if (child == 0) {
      nufft_opts opts = options_for(transport ? tcp : server.endpoint);
      make_plan(&large, &opts);
      // Past the daemon's one probe, so that only the closure can tell it of this death.
      sleep(2);
      opts.progress = raise_in_transfer;
      opts.progress_context = &(int){SIGKILL};
      _exit(run_one_shot(&large, &opts));
    }
    int status = 0;
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    await_rest(server.endpoint, 1);
  }
  assert_in_range(status_of(server.endpoint).clients, 1, clients);
  assert_true(repeats(&idle, run_plan(idle.plan, &idle.problem)));
  destroy_repeater(&idle);
  await_rest(server.endpoint, 0);
  test_problem_destroy(&large);
}

typedef struct watcher {
  int calls, cancel_at;
  double last;
} watcher;

static int watch(void *context, double fraction) {
  watcher *watcher = context;
  assert_true(fraction >= watcher->last && fraction <= 1);
  watcher->last = fraction;
  return ++watcher->calls == watcher->cancel_at;
}

static void progress_times_and_cancellation_work_in_both_places(void **state) {
  (void)state;
  test_problem problem = make_problem(2, POINTS_PAST_CREDIT, 20);
  for (int remote = 0; remote < 2; remote++) {
    nufft_opts opts = options_for(remote ? server.endpoint : "embedded");
    nufft_times times = {NAN, NAN};
    watcher watcher;
    opts.times = &times;
    opts.progress = watch;
    opts.progress_context = &watcher;
    for (int cancel_at = 1; cancel_at <= 3; cancel_at++) {
      watcher = (struct watcher){.cancel_at = cancel_at};
      assert_error(run_one_shot(&problem, &opts), NUFFT_ERROR_CANCELLED, "cancelled");
      assert_int_equal(watcher.calls, cancel_at);
    }
    watcher = (struct watcher){0};
    assert_exact(run_one_shot(&problem, &opts), &problem);
    assert_true(watcher.calls > 2 && watcher.last == 1);
    assert_true(times.compute > 0 && (remote ? times.transfer > 0 : times.transfer == 0));

    watcher = (struct watcher){0};
    nufft_plan plan = make_plan(&problem, &opts);
    watcher = (struct watcher){.cancel_at = 2};
    if (remote) {
      assert_error(set_points(plan, &problem), NUFFT_ERROR_CANCELLED, "cancelled");
      await_rest(server.endpoint, 0);
    }
    nufft_destroy(plan);
  }
  test_problem_destroy(&problem);
}

static void a_transform_may_outlast_the_timeout(void **state) {
  (void)state;
  setenv("NUFFT_TIMEOUT", "1", 1);
  nufft_times times = {0};
  nufft_opts opts = options_for(server.endpoint);
  opts.times = &times;
  for (int vectors = 1; times.compute < 1.5; vectors *= 2) {
    test_problem problem = {.type = 1,
                            .dim = 3,
                            .tol = 1e-12,
                            .modes = {8, 8, 8},
                            .points = 200000,
                            .vectors = vectors,
                            .random = {1}};
    test_problem_create(&problem);
    nufft_plan plan = make_plan(&problem, &opts);
    assert_int_equal(run_plan(plan, &problem), 0);
    nufft_destroy(plan);
    test_problem_destroy(&problem);
  }
  unsetenv("NUFFT_TIMEOUT");
}

static int start(void **state) {
  (void)state;
  setenv("NUFFT_DEVICE", "cpu", 1);
  int holder = reserve_port(tcp);
  bool started =
      test_daemon_start(&server, "cpu", (const char *[]){"--listen", tcp, "--insecure", NULL});
  close(holder);
  return !started;
}

static void the_daemon_stops_cleanly(void **state) {
  (void)state;
  assert_true(test_daemon_stop(&server));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(arrays_of_any_size_cross_both_transports),
      cmocka_unit_test(many_threads_and_processes_share_the_daemon),
      cmocka_unit_test(a_child_cannot_disturb_its_parents_plan),
      cmocka_unit_test(a_child_can_use_the_embedded_engine),
      cmocka_unit_test(a_stopped_client_holds_up_no_one_and_carries_on),
      cmocka_unit_test(a_living_child_does_not_keep_a_dead_parents_plan),
      cmocka_unit_test(a_dead_client_is_freed_and_an_idle_one_is_not),
      cmocka_unit_test(progress_times_and_cancellation_work_in_both_places),
      cmocka_unit_test(a_transform_may_outlast_the_timeout),
      cmocka_unit_test(the_daemon_stops_cleanly)};
  return cmocka_run_group_tests(tests, start, NULL);
}
