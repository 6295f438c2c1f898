// The ways to call: each one-shot, a plan that is used again, and what happens to the arrays.
#include "tests/conformance/check.h"
#include "tests/support/gpu.h"
#include "tests/support/kinds.h"

#include <stdlib.h>

static void *copy_of(test_values values) {
  return memcpy(test_allocate(values.bytes, 1), values.data, (size_t)values.bytes);
}

static void one_shots_match_plans(void) {
  for (int i = 0; i < 2 * KINDS; i++) {
    bool many = i >= KINDS;
    test_problem p = kind_parameters(i);
    p.vectors = many ? 3 : 1;
    p.tol = p.single ? 1e-5 : 1e-11;
    p = make_problem(p);
    if (expect_success(run_one_shot(&p, many), &p) && check_output(&p, RANDOM_INPUT)) {
      void *one_shot = copy_of(test_problem_output(&p));
      if (check_problem(&p, RANDOM_INPUT)) check_agreement(&p, one_shot);
      free(one_shot);
    }
    p.tol = 0;
    test_problem_clear_output(&p);
    if (expect_success(run_one_shot(&p, many), &p)) check_output(&p, RANDOM_INPUT);
    test_problem_destroy(&p);
  }
}

// Arrays of several MiB reach a daemon in chunks, and a one-shot may choose other methods.
static void one_shots_of_many_points(void) {
  for (int kind = 0; kind < KINDS; kind++) {
    test_problem p = kind_parameters(kind);
    p.points = p.type == 3 ? many_points(p.dim) : suite.thorough ? 1000003 : 150001;
    p.targets = 64;
    p.vectors = 1 + kind % 2;
    p.tol = p.single ? 1e-4 : 1e-7;
    p = make_problem(p);
    if (expect_success(run_one_shot(&p, p.vectors > 1), &p)) check_output(&p, RANDOM_INPUT);
    test_problem_destroy(&p);
  }
}

static void plans_take_new_points_and_values(void) {
  const int64_t counts[] = {300, suite.thorough ? many_points(1) : 5000, 0, 1, 200};
  for (int kind = 0; kind < KINDS; kind++) {
    test_plan plan = {0};
    for (int i = 0; i < TEST_COUNT(counts); i++) {
      test_problem p = kind_parameters(kind);
      p.points = counts[i];
      p.targets = 40 + 10 * i;
      p.tol = 1e-4;
      p.random.state += KINDS * (uint64_t)i;
      if (p.type == 3) p.modes[0] += 5 * i;
      p = make_problem(p);
      if (expect_success(i ? run_setpts(plan, &p) : run_open(&plan, &p), &p))
        for (int call = 0; call < 3; call++) {
          test_problem_set_direction(&p, call == 1);
          check_execute(plan, &p, RANDOM_INPUT);
        }
      test_problem_destroy(&p);
    }
    test_destroy(plan);
  }
}

static bool holds(const void *placed, const void *expected, int64_t bytes) {
  void *now = test_allocate(bytes, 1);
  if (suite.placement)
    test_gpu_copy(now, placed, bytes);
  else
    memcpy(now, placed, (size_t)bytes);
  bool same = memcmp(now, expected, (size_t)bytes) == 0;
  free(now);
  return same;
}

static void inputs_are_not_changed(void) {
  for (int i = 0; i < 2 * KINDS; i++) {
    test_problem parameters = kind_parameters(i);
    parameters.tol = 1e-2;
    if (i >= KINDS) parameters.points = many_points(parameters.dim);
    test_problem p = make_problem(parameters), original = make_problem(parameters);
    test_placed arrays = test_placed_create(&p, suite.placement);
    expect_success(test_one_shot(&p, &arrays, false, suite.opts), &p);
    test_plan plan = {0};
    if (expect_success(test_makeplan(&plan, &p, suite.opts), &p) &&
        expect_success(test_setpts(plan, &p, &arrays), &p))
      expect_success(test_execute(plan, &p, &arrays), &p);
    test_destroy(plan);

    test_values input = test_problem_input(&original);
    bool same = holds(p.type == 2 ? arrays.f : arrays.c, input.data, input.bytes);
    for (int axis = 0; axis < 6; axis++)
      if (p.coordinates[axis])
        same &= holds(arrays.coordinates[axis], original.coordinates[axis],
                      test_problem_coordinate_bytes(&p, axis));
    expect(same, "%s: an input was changed", test_problem_describe(&p).text);
    test_placed_destroy(&arrays);
    test_problem_destroy(&original);
    test_problem_destroy(&p);
  }
}

static void input_may_be_the_output(void) {
  for (int kind = 0; kind < KINDS; kind++) {
    test_problem p = kind_parameters(kind);
    p.points = p.targets = p.modes[0] * (p.dim > 1 ? p.modes[1] : 1) * (p.dim > 2 ? p.modes[2] : 1);
    if (suite.real && p.type != 3) p.points = p.points / p.modes[0] * (p.modes[0] / 2 + 1) * 2;
    p.vectors = 3;
    p = make_problem(p);
    test_values input = test_problem_input(&p);
    memcpy(test_problem_output(&p).data, input.data, (size_t)input.bytes);
    test_placed arrays = test_placed_create(&p, suite.placement), shared = arrays;
    shared.c = shared.f = p.type == 2 ? arrays.c : arrays.f;
    int status = test_one_shot(&p, &shared, true, suite.opts);
    test_placed_fetch(&arrays, &p);
    if (expect_success(status, &p)) check_output(&p, RANDOM_INPUT);
    test_placed_destroy(&arrays);
    test_problem_destroy(&p);
  }
}

const suite_test call_tests[] = {SUITE_TEST(one_shots_match_plans, STANDARD),
                                 SUITE_TEST(one_shots_of_many_points, STANDARD),
                                 SUITE_TEST(plans_take_new_points_and_values, STANDARD),
                                 SUITE_TEST(inputs_are_not_changed, STANDARD),
                                 SUITE_TEST(input_may_be_the_output, STANDARD),
                                 {0}};
