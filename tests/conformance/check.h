// Judging results by the tolerance promise. A miss is printed, fails the current test, and gives
// false. Any thread may call these, with a problem of its own.
#ifndef NUFFT_CONFORMANCE_CHECK_H
#define NUFFT_CONFORMANCE_CHECK_H

#include "tests/conformance/run.h"
#include "tests/support/accuracy.h"

// Which of the promise's bounds apply to the input.
typedef enum input_kind {
  RANDOM_INPUT, // both
  ANY_INPUT,    // only that on each output
} input_kind;

// Judges the output that the problem holds.
bool check_against(test_problem *problem, const test_reference *reference, input_kind kind);
bool check_output(test_problem *problem, input_kind kind);

// Runs the problem through a new plan, and judges it.
bool check_problem(test_problem *problem, input_kind kind);

// Executes a plan that has the problem's points, and judges the result.
bool check_execute(test_plan plan, test_problem *problem, input_kind kind);

// Two outputs for the same input agree within twice the tolerance, in each vector.
bool check_agreement(const test_problem *problem, const void *other_output);

// Tolerances from 10^-first to 10^-last, `step` decades apart.
typedef struct decades {
  double first, last, step;
} decades;

// From 0.1 down to the precision's floor, which is always included.
decades down_to_floor(const test_problem *problem, double step);

// The problem as it stands, at each tolerance.
void check_sweep(test_problem *problem, decades range, input_kind kind);

// At each tolerance, from one plan: the problem, its adjoint, and the identity between the two.
void check_both_ways(test_problem *problem, decades range);

// check_both_ways, on a problem that is made and destroyed here: at the floor, or down to it.
void check_case(test_problem parameters);
void check_case_down_to_floor(test_problem parameters, double step);

#endif
