// Moves one vector of a problem to the ends of its precision's range, and back to be judged. Powers
// of two are exact, so the exact sum moves with it.
#ifndef NUFFT_CONFORMANCE_SCALED_H
#define NUFFT_CONFORMANCE_SCALED_H

#include "tests/support/problem.h"

enum { SCALED_LEVELS = 6 };

// A power of two for a vector whose input and output are at their ordinary size. By `level` modulo
// SCALED_LEVELS, it takes the largest input or output to within a factor of 2 of overflow, takes
// the largest input to within 2 of the smallest normal number, or takes it somewhere between.
int scaled_exponent(const test_problem *problem, int64_t vector, int level);

// Multiplies the vector's input and output by 2^exponent.
void scaled_move(test_problem *problem, int64_t vector, int exponent);

#endif
