// <nufft.h>'s calls for a problem of any type, dimension and precision. Each returns the call's
// status. A program that uses them links `nufft`.
#ifndef NUFFT_TESTS_CALLS_H
#define NUFFT_TESTS_CALLS_H

#include "tests/support/placed.h"
#include "tests/support/testing.h"

#include <nufft.h>

#define assert_nufft(call) assert_status(call, NUFFT_OK, nufft_last_error())

// Start from {0}. At most one of the two is set.
typedef struct test_plan {
  nufft_plan doubles;
  nufftf_plan singles;
} test_plan;

// The mode order and `real` are the problem's, whatever `opts` says.
int test_makeplan(test_plan *plan, const test_problem *problem, nufft_opts opts);
int test_setpts(test_plan plan, const test_problem *problem, const test_placed *arrays);
int test_execute(test_plan plan, const test_problem *problem, const test_placed *arrays);
int test_destroy(test_plan plan);

// One of the 36. Without `many`, the problem has one vector.
int test_one_shot(const test_problem *problem, const test_placed *arrays, bool many,
                  nufft_opts opts);

#endif
