// Programs that misuse the calls, live long, or call from many threads.
#include "tests/conformance/check.h"
#include "tests/support/gpu.h"
#include "tests/support/kinds.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void freed_points(void) {
  for (int i = 0; i < KINDS + KINDS_OF_ONE_TYPE; i++) {
    test_problem parameters = kind_parameters(i);
    parameters.tol = 1e-4;
    if (i >= KINDS) parameters.points = many_points(parameters.dim);
    test_problem p = make_problem(parameters), doomed = make_problem(parameters);
    test_placed arrays = test_placed_create(&doomed, suite.placement);
    test_plan plan = {0};
    bool ready = expect_success(test_makeplan(&plan, &p, suite.opts), &p) &&
                 expect_success(test_setpts(plan, &p, &arrays), &p);
    for (int axis = 0; axis < 6; axis++) {
      int64_t bytes = test_problem_coordinate_bytes(&p, axis);
      if (bytes == 0) continue;
      memset(doomed.coordinates[axis], 0xff, (size_t)bytes);
      if (suite.placement) test_gpu_copy(arrays.coordinates[axis], doomed.coordinates[axis], bytes);
    }
    test_placed_destroy(&arrays);
    test_problem_destroy(&doomed);
    if (ready) check_execute(plan, &p, RANDOM_INPUT);
    test_destroy(plan);
    test_problem_destroy(&p);
  }
}

// Each of these changes one parameter of a sound problem.
static void misuse_parameters(const test_problem *sound) {
  static const char *const words[] = {"type", "type", "dim", "dim",    "tol",
                                      "tol",  "tol",  "0",   "modeord"};
  test_problem bad[TEST_COUNT(words)];
  for (int i = 0; i < TEST_COUNT(bad); i++) bad[i] = *sound;
  bad[0].type = 0;
  bad[1].type = 4;
  bad[2].dim = 0;
  bad[3].dim = 4;
  bad[4].tol = NAN;
  bad[5].tol = -1e-3;
  bad[6].tol = INFINITY;
  bad[7].vectors = 0;
  bad[8].modeord = 2;
  test_placed arrays = test_placed_create(sound, suite.placement);
  for (int i = 0; i < TEST_COUNT(bad); i++) {
    test_plan plan = {0};
    expect_error(test_makeplan(&plan, &bad[i], suite.opts), NUFFT_ERROR_ARGUMENT, words[i],
                 &bad[i]);
    expect(!plan.doubles && !plan.singles, "a failed makeplan gave a plan");
    if (bad[i].type == sound->type && bad[i].dim == sound->dim)
      expect_error(test_one_shot(&bad[i], &arrays, true, suite.opts), NUFFT_ERROR_ARGUMENT,
                   words[i], &bad[i]);
  }
  test_problem negative = *sound;
  negative.points = -3;
  expect_error(test_one_shot(&negative, &arrays, false, suite.opts), NUFFT_ERROR_ARGUMENT, "-3",
               &negative);
  negative = *sound;
  negative.targets = negative.modes[0] = -3;
  expect_error(test_one_shot(&negative, &arrays, false, suite.opts), NUFFT_ERROR_ARGUMENT, "-3",
               &negative);
  test_placed_destroy(&arrays);
}

static void misuse_arrays(test_plan plan, test_problem *p) {
  for (int axis = 0; axis < 6; axis++) {
    if (!p->coordinates[axis]) continue;
    test_problem bad = *p;
    bad.coordinates[axis] = NULL;
    expect_error(run_one_shot(&bad, false), NUFFT_ERROR_ARGUMENT, "NULL", p);
    expect_error(run_setpts(plan, &bad), NUFFT_ERROR_ARGUMENT, "NULL", p);
    expect_error(run_execute(plan, p), NUFFT_ERROR_STATE, "points", p);
    expect_success(run_setpts(plan, p), p);
  }
  test_placed arrays = test_placed_create(p, suite.placement);
  for (int i = 0; i < 2; i++) {
    test_placed bad = arrays;
    *(i ? &bad.c : &bad.f) = NULL;
    expect_error(test_one_shot(p, &bad, false, suite.opts), NUFFT_ERROR_ARGUMENT, "NULL", p);
    expect_error(test_execute(plan, p, &bad), NUFFT_ERROR_ARGUMENT, "NULL", p);
  }
  test_placed_destroy(&arrays);
}

static void misuse(void) {
  for (int kind = 0; kind < KINDS; kind++) {
    test_problem p = make_problem(kind_parameters(kind));
    misuse_parameters(&p);
    test_plan plan = {0};
    expect_error(run_setpts(plan, &p), NUFFT_ERROR_ARGUMENT, "NULL", &p);
    expect_error(run_execute(plan, &p), NUFFT_ERROR_ARGUMENT, "NULL", &p);
    expect_success(test_destroy(plan), &p);
    if (expect_success(test_makeplan(&plan, &p, suite.opts), &p)) {
      expect_error(run_execute(plan, &p), NUFFT_ERROR_STATE, "points", &p);
      misuse_arrays(plan, &p);
      check_execute(plan, &p, RANDOM_INPUT);
    }
    test_destroy(plan);
    test_problem_destroy(&p);
  }
  nufft_plan plan = NULL;
  assert_int_equal(nufft_makeplan(1, 1, NULL, 1, 1, 1e-6, &plan, &suite.opts),
                   NUFFT_ERROR_ARGUMENT);
  assert_int_equal(nufft_makeplan(3, 1, NULL, 1, 1, 1e-6, NULL, &suite.opts), NUFFT_ERROR_ARGUMENT);
}

// The direct sum of type 3 knows no mode order.
static void options_out_of_place(void) {
  for (int kind = KINDS_WITH_MODES; kind < KINDS; kind++) {
    test_problem p = kind_parameters(kind);
    p.modeord = 1;
    check_case(p);
  }
}

typedef struct footprint {
  int64_t engine; // beyond its cache, which has a budget of its own
  int64_t process, daemon, handles;
} footprint;

static footprint measure_footprint(void) {
  nufft_status status = {.size = sizeof status};
  assert_int_equal(nufft_get_status(&suite.opts, &status), NUFFT_OK);
  char daemon[64];
  snprintf(daemon, sizeof daemon, "/proc/%d/status", (int)suite.daemon);
  return (footprint){status.memory_bytes - status.cache_bytes,
                     test_proc_bytes("/proc/self/status", "VmRSS"),
                     suite.daemon ? test_proc_bytes(daemon, "VmRSS") : 0, status.handles};
}

static void expect_flat(footprint before, const char *what) {
  footprint after = measure_footprint();
  // A daemon frees old points and a job's arrays in the background, after it has answered.
  for (int wait = 0; suite.daemon && after.engine > before.engine && wait < 500; wait++) {
    usleep(10000);
    after = measure_footprint();
  }
  expect(after.engine <= before.engine && after.handles <= before.handles,
         "%s: the engine went from %lld bytes and %lld handles to %lld and %lld", what,
         (long long)before.engine, (long long)before.handles, (long long)after.engine,
         (long long)after.handles);
#ifndef __SANITIZE_ADDRESS__ // which holds freed memory back, and finds leaks itself
  const int64_t slack = 4 << 20;
  expect(after.process - before.process < slack && after.daemon - before.daemon < slack,
         "%s: this process grew by %lld bytes and the daemon by %lld (bound %lld)", what,
         (long long)(after.process - before.process), (long long)(after.daemon - before.daemon),
         (long long)slack);
#endif
}

// Sizes repeat after a round, so memory is compared at like moments.
static void live_long(bool new_plans) {
  enum { ROUND = 500, CALLS = 10000 };
  test_problem p = kind_parameters(1);
  p.tol = 1e-3;
  p.points = ROUND;
  p = make_problem(p);
  test_placed arrays = test_placed_create(&p, suite.placement);
  test_plan plan = {0};
  footprint warm = {0};
  bool sound = true;
  for (int call = 0; call < ROUND + CALLS && sound; call++) {
    if (call == ROUND) warm = measure_footprint();
    p.points = 1 + call * 37 % ROUND;
    if (new_plans || call == 0) {
      test_destroy(plan);
      sound = expect_success(test_makeplan(&plan, &p, suite.opts), &p);
    }
    sound = sound && expect_success(test_setpts(plan, &p, &arrays), &p);
    if (sound && call % 10 == 9) sound = expect_success(test_execute(plan, &p, &arrays), &p);
  }
  if (sound) {
    expect_flat(warm, new_plans ? "plan cycles" : "setpts calls");
    check_execute(plan, &p, RANDOM_INPUT);
  }
  test_destroy(plan);
  test_placed_destroy(&arrays);
  test_problem_destroy(&p);
}

static void long_life_of_one_plan(void) { live_long(false); }
static void long_life_of_many_plans(void) { live_long(true); }

enum { THREADS = 8, CALLS_PER_THREAD = 1000 };

// Threads share shapes, and so cached plans, but no data.
static void *call_one_shots(void *argument) {
  int thread = *(int *)argument;
  test_problem problems[KINDS];
  test_reference references[KINDS];
  test_placed arrays[KINDS];
  for (int kind = 0; kind < KINDS; kind++) {
    test_problem p = kind_parameters(kind + KINDS * thread);
    p.tol = p.dim == 3 ? 1e-2 : 1e-5;
    p.points = p.targets = 50 + 5 * thread;
    for (int axis = 0; axis < 3; axis++) p.modes[axis] = p.modes[axis] / 2 + thread % 2;
    problems[kind] = make_problem(p);
    references[kind] = test_reference_create(&problems[kind]);
    arrays[kind] = test_placed_create(&problems[kind], suite.placement);
  }
  bool exact = true;
  for (int call = 0; call < CALLS_PER_THREAD && exact; call++) {
    int kind = (call + thread / 2) % KINDS;
    test_problem *p = &problems[kind];
    test_problem_clear_output(p);
    test_placed_send(&arrays[kind], p);
    exact = expect_success(test_one_shot(p, &arrays[kind], false, suite.opts), p);
    test_placed_fetch(&arrays[kind], p);
    exact = exact && check_against(p, &references[kind], RANDOM_INPUT);
  }
  for (int kind = 0; kind < KINDS; kind++) {
    test_placed_destroy(&arrays[kind]);
    test_reference_destroy(&references[kind]);
    test_problem_destroy(&problems[kind]);
  }
  return NULL;
}

static void threads(void) {
  pthread_t handles[THREADS];
  int numbers[THREADS];
  for (int i = 0; i < THREADS; i++) {
    numbers[i] = i;
    assert_int_equal(pthread_create(&handles[i], NULL, call_one_shots, &numbers[i]), 0);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(handles[i], NULL);
}

const suite_test hard_use_tests[] = {SUITE_TEST(freed_points, STANDARD),
                                     SUITE_TEST(misuse, STANDARD),
                                     SUITE_TEST(options_out_of_place, STANDARD),
                                     SUITE_TEST(long_life_of_one_plan, STANDARD),
                                     SUITE_TEST(long_life_of_many_plans, STANDARD),
                                     SUITE_TEST(threads, STANDARD),
                                     {0}};
