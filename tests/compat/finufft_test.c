// libfinufft.so, as FINUFFT 2.5. tests/python/dropin_test.py compares it with FINUFFT itself.
#include "tests/compat/dropin.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  MODE_ORDER,
  SPREAD_ONLY,
  WARN = 4,
  THREADS,
  FFTW,
  SORT,
  UPSAMPLING = 10,
  ATOMIC = 14,
  FORMULA = 16
};

static void the_adjoint_is_exact_in_fft_order(void **state) {
  (void)state;
  options opts = default_options();
  const options expected = {{[WARN] = 1, [FFTW] = 64, [SORT] = 2, 1, 1, [ATOMIC] = -1}};
  assert_memory_equal(&opts, &expected, (FORMULA + 1) * sizeof(int));
  opts.words[MODE_ORDER] = opts.words[FORMULA] = 1;
  for (int i = 0; i < 6; i++) {
    test_problem p = make_problem(1 + i % 3, 2, i / 3, 2);
    p.modeord = 1;
    test_problem_set_direction(&p, true);
    assert_int_equal(planned(&p, &opts), 0);
    assert_true(test_output_is_exact(&p));
    test_problem_destroy(&p);
  }
}

static void errors_have_finuffts_codes_and_our_messages(void **state) {
  (void)state;
  test_problem sound = make_problem(1, 2, false, 1), p = sound;
  p.modes[0] = (int64_t)1 << 40;
  assert_fails(&p, NULL, 2, "modes[0]");
  p = sound;
  p.points = -1;
  assert_fails(&p, NULL, 20, " is -1");
  p.points = (int64_t)1 << 40;
  assert_fails(&p, NULL, 20, "points is");

  options opts = default_options();
  opts.words[SPREAD_ONLY] = opts.words[FORMULA] = 1;
  assert_fails(&sound, &opts, 24, "spread_kerformula");
  assert_int_equal(destroy(&sound, NULL), 1);
  test_problem_destroy(&sound);
}

static void below_the_floor_it_gives_the_warning_code(void **state) {
  (void)state;
  test_problem p = make_problem(1, 1, false, 1);
  p.tol = 1e-16;
  assert_int_equal(capture(one_shot, &p, NULL), 1);
  assert_non_null(strstr(printed, "warning: tol is 1e-16"));
  assert_true(test_output_is_exact(&p));
  void *plan = NULL;
  assert_int_equal(makeplan(&p, &plan, NULL), 1);
  assert_int_equal(setpts(&p, plan), 0);
  assert_int_equal(execute(&p, plan), 0);
  assert_int_equal(destroy(&p, plan), 0);
  test_problem_destroy(&p);
}

typedef struct busy_plan {
  test_problem problem;
  void *plan;
  atomic_bool done;
} busy_plan;

static void *keep_busy(void *argument) {
  busy_plan *busy = argument;
  while (!busy->done)
    if (setpts(&busy->problem, busy->plan) || execute(&busy->problem, busy->plan)) return busy;
  return NULL;
}

static void a_child_can_use_a_plan_that_another_thread_held(void **state) {
  (void)state;
#ifdef __SANITIZE_ADDRESS__ // whose own allocator stays locked in a child
  skip();
#endif
  setenv("NUFFT_DEVICE", "cpu", 1);
  busy_plan busy = {.problem = make_problem(1, 2, false, 1)};
  assert_int_equal(makeplan(&busy.problem, &busy.plan, NULL), 0);
  assert_int_equal(setpts(&busy.problem, busy.plan), 0);
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, keep_busy, &busy), 0);
  int outcome = 0;
  for (int i = 0; i < 50 && !outcome; i++) {
    pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(execute(&busy.problem, busy.plan) || !test_output_is_exact(&busy.problem));
    }
    if (child < 0 || waitpid(child, &outcome, 0) != child) outcome = -1;
  }
  busy.done = true;
  void *failed = NULL;
  assert_int_equal(pthread_join(thread, &failed), 0);
  assert_null(failed);
  assert_int_equal(outcome, 0);
  assert_int_equal(destroy(&busy.problem, busy.plan), 0);
  test_problem_destroy(&busy.problem);
}

// In a child, which has no helper threads yet.
static bool starts_threads(const test_problem *p, int nthreads) {
  options opts = default_options();
  opts.words[THREADS] = nthreads;
  pid_t child = fork();
  if (child == 0) {
    setenv("NUFFT_SERVER", "embedded", 1);
    setenv("NUFFT_DEVICE", "cpu", 1);
    int64_t before = test_thread_count();
    _exit(one_shot(p, &opts) || planned(p, &opts) ? 2 : test_thread_count() > before);
  }
  int outcome = -1;
  assert_int_equal(waitpid(child, &outcome, 0), child);
  assert_true(WIFEXITED(outcome) && WEXITSTATUS(outcome) < 2);
  return WEXITSTATUS(outcome);
}

static void nthreads_limits_the_threads(void **state) {
  (void)state;
  test_problem p = {
      .type = 1, .dim = 1, .tol = 1e-9, .modes = {9000}, .points = 200000, .vectors = 1};
  test_problem_create(&p);
  bool by_default = starts_threads(&p, 0);
  assert_false(starts_threads(&p, 1));
  assert_int_equal(starts_threads(&p, 2), by_default);
  assert_int_equal(starts_threads(&p, -1), by_default);
  test_problem_destroy(&p);
  if (!by_default) skip(); // there is only one processor
}

int main(void) {
  setenv("OMP_NUM_THREADS", "2", 1); // before the engine loads OpenMP
  if (!load_dropin("finufft", "2.5")) return 1;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(all_36_one_shots_and_their_plans_are_exact),
      cmocka_unit_test(a_plan_outlives_a_restart_of_the_daemon),
      cmocka_unit_test(the_adjoint_is_exact_in_fft_order),
      cmocka_unit_test(errors_have_finuffts_codes_and_our_messages),
      cmocka_unit_test(below_the_floor_it_gives_the_warning_code),
      cmocka_unit_test(nthreads_limits_the_threads),
      cmocka_unit_test(a_child_can_use_a_plan_that_another_thread_held)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
