// The direct sum, for every type and direction. It shares no code with the engine.
//
// A phase is an exact product held in two doubles, each reduced by the C library, so it is right at
// any magnitude. Sums are carried in long double. The result is good to a few parts in 1e15.
// It may be called from any thread, and uses OpenMP on large problems.
#ifndef NUFFT_TESTS_ORACLE_H
#define NUFFT_TESTS_ORACLE_H

#include "tests/support/problem.h"

// Writes exact[vector][i], the output at position indices[i], from the problem's current input.
// Increasing indices are the fastest.
void test_direct_sum(const test_problem *problem, int64_t count, const int64_t *indices,
                     double complex *exact);

#endif
