#include "tests/support/core_plan.h"

#include "tests/support/accuracy.h"

#include <string.h>

nufft_core_status test_core_status(nufft_core_engine *engine) {
  nufft_core_status status = {.size = sizeof status};
  assert_core(nufft_core_engine_status(engine, &status));
  return status;
}

nufft_core_spec test_core_spec(const test_problem *p) {
  return (nufft_core_spec){.size = sizeof(nufft_core_spec),
                           .type = p->type,
                           .dim = p->dim,
                           .single = p->single,
                           .sign = p->sign,
                           .modeord = p->modeord,
                           .modes = {p->modes[0], p->modes[1], p->modes[2]},
                           .vectors = p->vectors,
                           .tol = p->tol,
                           .real = p->real};
}

test_core_plan test_core_create(nufft_core_engine *engine, test_problem parameters,
                                bool caller_workspace) {
  test_core_plan test = {.problem = parameters};
  if (parameters.tol == 0) test.problem.tol = 1e-5;
  test_problem_create(&test.problem);
  bool cpu = strcmp(test_core_status(engine).device, "cpu") == 0;
  test.arrays = test_placed_create(&test.problem, cpu ? TEST_ON_HOST : TEST_ALL_ON_GPU);
  nufft_core_spec spec = test_core_spec(&test.problem);
  spec.caller_workspace = caller_workspace;
  assert_core(nufft_core_plan_create(engine, &spec, &test.plan));
  return test;
}

test_core_plan test_core_open(nufft_core_engine *engine, test_problem parameters) {
  test_core_plan test = test_core_create(engine, parameters, false);
  assert_core(test_core_set_points(&test));
  return test;
}

void test_core_close(test_core_plan *test) {
  nufft_core_plan_destroy(test->plan);
  test_placed_destroy(&test->arrays);
  test_problem_destroy(&test->problem);
}

int test_core_set_points(test_core_plan *test) {
  void *const *x = test->arrays.coordinates;
  return nufft_core_plan_set_points(test->plan, test->problem.points, x[0], x[1], x[2],
                                    test->problem.targets, x[3], x[4], x[5]);
}

int test_core_execute(test_core_plan *test) {
  return (test->problem.adjoint ? nufft_core_plan_execute_adjoint : nufft_core_plan_execute)(
      test->plan, test->arrays.c, test->arrays.f);
}

void test_core_check(test_core_plan *test) {
  test_problem_draw(&test->problem);
  test_placed_send(&test->arrays, &test->problem);
  assert_core(test_core_execute(test));
  test_placed_fetch(&test->arrays, &test->problem);
  assert_true(test_output_is_exact(&test->problem));
}
