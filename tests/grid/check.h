// Runs one transform of random data, and fails the test unless all is as it should be.
#ifndef NUFFT_TESTS_GRID_CHECK_H
#define NUFFT_TESTS_GRID_CHECK_H

#include "tests/grid/definitions.h"
#include "tests/support/random.h"

typedef struct grid_case {
  nufft_grid_spec spec; // its size, and a butterfly's matrices, are filled in
  bool in_place;
  int64_t shift; // elements by which the arrays miss their best alignment
} grid_case;

// Outputs match the definition: all of them if that is cheap, and else a sample, with the inverse
// giving back every input. The input, the gaps and the memory on either side are unchanged.
void check_case(grid_case test, test_random *random);

#endif
