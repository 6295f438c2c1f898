// What docs/cpu.md promises of threads, forks, repeatable bits and instruction sets.
#include "tests/support/core_plan.h"
#include "tests/support/kinds.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MANY_THREADS = 7, CALLERS = 3, CHILD_SECONDS = 120 };

// Takes the place of OpenMP's, so that the engine uses more threads than a small machine has cores.
__attribute__((visibility("default"))) int omp_get_num_procs(void) { return MANY_THREADS; }

static nufft_core_engine *engine_with_threads(int threads) {
  omp_set_num_threads(threads);
  nufft_core_engine *engine = NULL;
  assert_core(nufft_core_engine_create("cpu", NULL, &engine));
  omp_set_num_threads(1); // the direct sums then start no threads of their own
  return engine;
}

// Large enough that every stage uses threads.
static test_problem large_parameters(int number) {
  static const int64_t modes[3][3] = {{60001}, {250, 190}, {40, 36, 33}};
  test_problem p = kind_parameters(number);
  set_modes(&p, modes[p.dim - 1]);
  p.points = p.targets = 60000;
  return p;
}

// Asserts nothing, so that other threads and children may call it.
static bool repeats(test_core_plan *test, const void *expected) {
  test_values output = test_problem_output(&test->problem);
  test_problem_clear_output(&test->problem);
  return test_core_set_points(test) == NUFFT_OK && test_core_execute(test) == NUFFT_OK &&
         memcmp(output.data, expected, (size_t)output.bytes) == 0;
}

// The output with one thread, for free().
static void *serial_output(test_problem parameters) {
  nufft_core_engine *engine = engine_with_threads(1);
  test_core_plan test = test_core_open(engine, parameters);
  assert_core(test_core_execute(&test));
  test_values output = test_problem_output(&test.problem);
  void *copy = memcpy(test_allocate(output.bytes, 1), output.data, (size_t)output.bytes);
  test_core_close(&test);
  nufft_core_engine_destroy(engine);
  return copy;
}

static void run_once(int threads, test_problem parameters) {
  nufft_core_engine *engine = engine_with_threads(threads);
  test_core_plan test = test_core_open(engine, parameters);
  assert_core(test_core_execute(&test));
  test_core_close(&test);
  nufft_core_engine_destroy(engine);
}

static void run_limited(int nthreads, test_problem parameters) {
  void *expected = serial_output(parameters);
  nufft_core_engine *engine = engine_with_threads(MANY_THREADS);
  test_core_plan test = test_core_create(engine, parameters, false);
  assert_core(nufft_core_plan_set_threads(test.plan, nthreads));
  assert_int_equal(nufft_core_plan_set_threads(test.plan, -1), NUFFT_ERROR_ARGUMENT);
  assert_non_null(strstr(nufft_core_last_error(), "nthreads is -1"));
  assert_true(repeats(&test, expected));
  test_core_close(&test);
  nufft_core_engine_destroy(engine);
  free(expected);
}

// Comes first, since threads never end.
static void threads_start_only_for_large_calls_and_as_allowed(void **state) {
  (void)state;
  int64_t before = test_thread_count();
  for (int kind = 0; kind < KINDS_WITH_MODES; kind++) run_once(MANY_THREADS, kind_parameters(kind));
  assert_int_equal(test_thread_count(), before);
  for (int kind = 0; kind < KINDS; kind++) run_limited(1, large_parameters(kind));
  assert_int_equal(test_thread_count(), before);
  run_limited(2, large_parameters(1));
  assert_int_equal(test_thread_count(), before + 1);
  run_once(3, large_parameters(1));
  assert_int_equal(test_thread_count(), before + 2);
  run_once(10 * MANY_THREADS, large_parameters(1));
  assert_int_equal(test_thread_count(), before + MANY_THREADS - 1);
}

static void bits_do_not_depend_on_the_number_of_threads(void **state) {
  (void)state;
  for (int number = 0; number < 2 * KINDS; number++) {
    test_problem p = large_parameters(number);
    if (number >= KINDS) {
      p.layout = number % 2 ? TEST_CLUSTERED : TEST_COINCIDENT;
      p.vectors = 3;
    }
    void *expected = serial_output(p);
    nufft_core_engine *engine = engine_with_threads(2 + number % (MANY_THREADS - 1));
    test_core_plan test = test_core_create(engine, p, false);
    if (!repeats(&test, expected)) fail_msg("%s", test_problem_describe(&test.problem).text);
    test_core_close(&test);
    nufft_core_engine_destroy(engine);
    free(expected);
  }
}

static void both_sides_of_a_fork_use_threads(void **state) {
  (void)state;
  void *expected = serial_output(large_parameters(1));
  nufft_core_engine *engine = engine_with_threads(3);
  test_core_plan test = test_core_create(engine, large_parameters(1), false);
  assert_true(repeats(&test, expected));
  pid_t child = fork();
  if (child == 0) {
    alarm(CHILD_SECONDS);
    int64_t before = test_thread_count();
    _exit(!repeats(&test, expected) || test_thread_count() != before + 2);
  }
  assert_true(repeats(&test, expected));
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  test_core_close(&test);
  nufft_core_engine_destroy(engine);
  free(expected);
}

typedef struct caller {
  pthread_t thread;
  test_core_plan test;
  void *expected;
  int wrong;
} caller;

static void *call_often(void *argument) {
  caller *self = argument;
  for (int call = 0; call < 10; call++) self->wrong += !repeats(&self->test, self->expected);
  return NULL;
}

static void callers_share_the_threads(void **state) {
  (void)state;
  nufft_core_engine *engine = engine_with_threads(MANY_THREADS);
  caller callers[CALLERS];
  for (int i = 0; i < CALLERS; i++)
    callers[i] = (caller){.test = test_core_create(engine, large_parameters(7 * i), false),
                          .expected = serial_output(large_parameters(7 * i))};
  for (int i = 0; i < CALLERS; i++)
    assert_int_equal(pthread_create(&callers[i].thread, NULL, call_often, &callers[i]), 0);
  for (int i = 0; i < CALLERS; i++) pthread_join(callers[i].thread, NULL);
  for (int i = 0; i < CALLERS; i++) {
    assert_int_equal(callers[i].wrong, 0);
    test_core_close(&callers[i].test);
    free(callers[i].expected);
  }
  nufft_core_engine_destroy(engine);
}

static void baseline_instructions_can_be_chosen(void **state) {
  (void)state;
  setenv("NUFFT_CPU_INSTRUCTIONS", "sse9", 1);
  nufft_core_engine *engine = NULL;
  assert_int_equal(nufft_core_engine_create("cpu", NULL, &engine), NUFFT_ERROR_ARGUMENT);
  assert_non_null(strstr(nufft_core_last_error(), "NUFFT_CPU_INSTRUCTIONS"));

  setenv("NUFFT_CPU_INSTRUCTIONS", "baseline", 1);
  engine = engine_with_threads(2);
  unsetenv("NUFFT_CPU_INSTRUCTIONS");
  nufft_core_status status = test_core_status(engine);
  assert_string_equal(status.description, "CPU, 2 threads, 128-bit vectors");
  // Compensated sums and long FFTs, which conformance_cpu_baseline does not reach.
  for (int kind = 0; kind < KINDS_WITH_MODES; kind++) {
    test_problem p = large_parameters(kind);
    p.layout = TEST_CLUSTERED;
    p.tol = p.single ? 1e-6 : 1e-12;
    test_core_plan test = test_core_open(engine, p);
    test_core_check(&test);
    test_core_close(&test);
  }
  nufft_core_engine_destroy(engine);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(threads_start_only_for_large_calls_and_as_allowed),
      cmocka_unit_test(bits_do_not_depend_on_the_number_of_threads),
      cmocka_unit_test(both_sides_of_a_fork_use_threads),
      cmocka_unit_test(callers_share_the_threads),
      cmocka_unit_test(baseline_instructions_can_be_chosen)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
