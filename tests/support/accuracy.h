// The two measures of the tolerance promise, against the direct sum:
//
//   random zero-mean input   |error|_2 <= tol max(|exact|_2, sqrt(outputs) |input|_2), in root mean
//                            square over draws; each vector of a stack is a draw
//   any input                no output is off by more than 10 tol sum|input|
//
// A half spectrum counts as the whole that it stands for, where it is the input.
// A reference belongs to one thread. Nothing here asserts, so any thread may use it.
#ifndef NUFFT_TESTS_ACCURACY_H
#define NUFFT_TESTS_ACCURACY_H

#include "tests/support/problem.h"

// The exact outputs for a problem's current input: all of them if that is cheap, else a sample.
// It serves any number of runs and tolerances.
typedef struct test_reference {
  int64_t count;
  int64_t fair; // the first so many are unbiased; the rest are ends, where errors are largest
  int64_t *indices;
  double complex *exact;           // [vectors][count]
  double *input_sum, *input_power; // [vectors]: of |input| and of its square
} test_reference;

test_reference test_reference_create(test_problem *problem);
void test_reference_destroy(test_reference *reference);

// Start from {0}.
typedef struct test_errors {
  double error_power, scale_power; // summed over draws
  double worst;                    // the largest |error| / sum|input|; infinite for a NaN anywhere
  int64_t worst_index;
  int64_t draws;
} test_errors;

// Adds the problem's current output as one more draw.
void test_errors_add(test_errors *errors, const test_problem *problem,
                     const test_reference *reference);

// The left side of the first measure, over its right side without `tol`.
double test_errors_rms(const test_errors *errors);

// The tolerance that is promised: the problem's, or the floor.
double test_promised_tolerance(const test_problem *problem);

// The status of a call that succeeds: 0, or the warning below the floor.
int test_expected_status(const test_problem *problem);

// Whether the bounds hold; if not, prints the case, the errors and the bounds. The first bound
// applies only with `random_input`.
bool test_errors_within(const test_errors *errors, const test_problem *problem, bool random_input);

// All of the above, for the output of one run on random input.
bool test_output_is_exact(test_problem *problem);

#endif
