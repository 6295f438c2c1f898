#include "tests/support/random.h"

#include <math.h>

uint64_t test_random_bits(test_random *random) {
  uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

double test_random_real(test_random *random, double low, double high) {
  return low + (high - low) * 0x1p-53 * (double)(int64_t)(test_random_bits(random) >> 11);
}

int64_t test_random_integer(test_random *random, int64_t low, int64_t high) {
  return low + (int64_t)(test_random_bits(random) % (uint64_t)(high - low + 1));
}

int64_t test_random_size(test_random *random, int64_t high) {
  return (int64_t)pow((double)high + 1, test_random_real(random, 0, 1));
}
