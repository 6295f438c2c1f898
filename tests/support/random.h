// Seeded random numbers (SplitMix64) that are the same on every machine. A generator is a plain
// value, made as `test_random random = {seed}`, and belongs to one thread.
#ifndef NUFFT_TESTS_RANDOM_H
#define NUFFT_TESTS_RANDOM_H

#include <stdint.h>

typedef struct test_random {
  uint64_t state;
} test_random;

uint64_t test_random_bits(test_random *random);

// Uniform in [low, high).
double test_random_real(test_random *random, double low, double high);

// Uniform from `low` to `high`, both included.
int64_t test_random_integer(test_random *random, int64_t low, int64_t high);

// From 1 to `high`, with a uniform logarithm.
int64_t test_random_size(test_random *random, int64_t high);

#endif
