// A problem's arrays as a call is given them: its own host arrays, or copies on the GPU. They
// belong to one thread, and must not outlive the problem.
#ifndef NUFFT_TESTS_PLACED_H
#define NUFFT_TESTS_PLACED_H

#include "tests/support/problem.h"

typedef enum test_placement {
  TEST_ON_HOST = 0,
  TEST_POINTS_ON_GPU = 1,
  TEST_C_ON_GPU = 2,
  TEST_F_ON_GPU = 4,
  TEST_VALUES_ON_GPU = TEST_C_ON_GPU | TEST_F_ON_GPU,
  TEST_ALL_ON_GPU = TEST_POINTS_ON_GPU | TEST_VALUES_ON_GPU,
} test_placement;

typedef struct test_placed {
  int placement;
  void *coordinates[6], *c, *f;
} test_placed;

// `placement` is any combination of the above.
test_placed test_placed_create(const test_problem *problem, int placement);
void test_placed_destroy(test_placed *placed);

// Sends the problem's c and f, as they now are, to their copies.
void test_placed_send(const test_placed *placed, const test_problem *problem);

// Brings the output back into the problem.
void test_placed_fetch(const test_placed *placed, test_problem *problem);

#endif
