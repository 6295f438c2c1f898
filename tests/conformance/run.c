#include "tests/conformance/run.h"

#include "tests/support/accuracy.h"

test_problem make_problem(test_problem problem) {
  problem.random.state += suite.seed << 32;
  problem.real |= suite.real && problem.type != 3;
  if (problem.tol == 0) problem.tol = problem.single ? 1e-6 : 1e-13;
  test_problem_create(&problem);
  return problem;
}

static int highest(int a, int b) { return a > b ? a : b; }

int run_setpts(test_plan plan, const test_problem *problem) {
  test_placed arrays = test_placed_create(problem, suite.placement & TEST_POINTS_ON_GPU);
  int status = test_setpts(plan, problem, &arrays);
  test_placed_destroy(&arrays);
  return status;
}

int run_execute(test_plan plan, test_problem *problem) {
  test_placed arrays = test_placed_create(problem, suite.placement & TEST_VALUES_ON_GPU);
  int status = test_execute(plan, problem, &arrays);
  test_placed_fetch(&arrays, problem);
  test_placed_destroy(&arrays);
  return status;
}

int run_one_shot(test_problem *problem, bool many) {
  test_placed arrays = test_placed_create(problem, suite.placement);
  int status = test_one_shot(problem, &arrays, many, suite.opts);
  test_placed_fetch(&arrays, problem);
  test_placed_destroy(&arrays);
  return status;
}

int run_open(test_plan *plan, const test_problem *problem) {
  *plan = (test_plan){0};
  int status = test_makeplan(plan, problem, suite.opts);
  return status > NUFFT_WARNING_TOLERANCE ? status : highest(status, run_setpts(*plan, problem));
}

int run_once(test_problem *problem) {
  test_plan plan;
  int status = run_open(&plan, problem);
  if (status <= NUFFT_WARNING_TOLERANCE) status = highest(status, run_execute(plan, problem));
  return highest(status, test_destroy(plan));
}

bool expect_success(int status, const test_problem *problem) {
  int expected = test_expected_status(problem);
  return status == expected ||
         expect(false, "%s: status %d, not %d: %s", test_problem_describe(problem).text, status,
                expected, status ? nufft_last_error() : "no warning");
}

bool expect_error(int status, int code, const char *word, const test_problem *problem) {
  return expect(status == code && strstr(nufft_last_error(), word),
                "%s: wanted status %d and a message with \"%s\", got %d: %s",
                test_problem_describe(problem).text, code, word, status,
                status ? nufft_last_error() : "success");
}
