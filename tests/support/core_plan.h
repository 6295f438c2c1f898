// A plan of <nufft_core.h> with a problem of its own, placed on the engine's device. These calls
// assert, so they are for a test's main thread.
#ifndef NUFFT_TESTS_CORE_PLAN_H
#define NUFFT_TESTS_CORE_PLAN_H

#include "tests/support/placed.h"
#include "tests/support/testing.h"

#include <nufft_core.h>

#define assert_core(call) assert_status(call, NUFFT_OK, nufft_core_last_error())

typedef struct test_core_plan {
  test_problem problem;
  test_placed arrays;
  nufft_core_plan *plan;
} test_core_plan;

nufft_core_status test_core_status(nufft_core_engine *engine);
nufft_core_spec test_core_spec(const test_problem *problem);

// Makes the problem and a plan with no points. A tolerance of 0 becomes 1e-5.
test_core_plan test_core_create(nufft_core_engine *engine, test_problem parameters,
                                bool caller_workspace);

// The same, with its own workspace and its points set.
test_core_plan test_core_open(nufft_core_engine *engine, test_problem parameters);
void test_core_close(test_core_plan *test);

// These two return the call's status, and copy nothing.
int test_core_set_points(test_core_plan *test);
int test_core_execute(test_core_plan *test);

// Draws new input, executes, and asserts that the result is exact.
void test_core_check(test_core_plan *test);

#endif
