// Running a problem in the suite's configuration. Outputs land in the problem's host arrays. Any
// thread may call these, with a problem and a plan of its own.
#ifndef NUFFT_CONFORMANCE_RUN_H
#define NUFFT_CONFORMANCE_RUN_H

#include "tests/conformance/suite.h"

// Gives the problem its arrays. Its `random` is a number that tells it from the test's others. A
// tolerance of 0 becomes the precision's floor.
test_problem make_problem(test_problem problem);

// These return the call's status.
int run_setpts(test_plan plan, const test_problem *problem);
int run_execute(test_plan plan, test_problem *problem);
int run_one_shot(test_problem *problem, bool many);

// makeplan and setpts. Destroy the plan whatever the status.
int run_open(test_plan *plan, const test_problem *problem);

// Through a plan that is made for it and destroyed. Returns the highest status.
int run_once(test_problem *problem);

// Expects success, with the warning exactly if the tolerance is below the floor.
bool expect_success(int status, const test_problem *problem);

// Expects that error code, and a message that contains `word`.
bool expect_error(int status, int code, const char *word, const test_problem *problem);

#endif
