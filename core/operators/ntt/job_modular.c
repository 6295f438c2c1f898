#include "core/operators/ntt/job_modular.h"

// As bases, these make the Miller-Rabin test exact below 2^64.
static const uint64_t small_primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
enum { SMALL_PRIMES = sizeof small_primes / sizeof *small_primes };

uint64_t modular_power(uint64_t base, uint64_t exponent, uint64_t modulus) {
  uint64_t power = 1;
  for (; exponent; exponent >>= 1, base = modular_product(base, base, modulus))
    if (exponent & 1) power = modular_product(power, base, modulus);
  return power;
}

static bool passes_for_prime(uint64_t number, uint64_t base) {
  int twos = __builtin_ctzll(number - 1);
  uint64_t power = modular_power(base, (number - 1) >> twos, number);
  if (power == 1) return true;
  for (int i = 1; i < twos && power != number - 1; i++)
    power = modular_product(power, power, number);
  return power == number - 1;
}

bool modular_is_prime(uint64_t number) {
  if (number < 2) return false;
  for (int i = 0; i < SMALL_PRIMES; i++)
    if (number % small_primes[i] == 0) return number == small_primes[i];
  for (int i = 0; i < SMALL_PRIMES; i++)
    if (!passes_for_prime(number, small_primes[i])) return false;
  return true;
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
  while (b) {
    uint64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

// A proper divisor of a composite number, by Pollard's rho method.
static uint64_t find_divisor(uint64_t number) {
  for (int i = 0; i < SMALL_PRIMES; i++)
    if (number % small_primes[i] == 0) return small_primes[i];
  for (uint64_t shift = 1;; shift++) {
    uint64_t slow = 2, fast = 2, divisor = 1;
    for (uint64_t steps = 1; divisor == 1; steps++) {
      if (!(steps & (steps - 1))) slow = fast;
      fast = (uint64_t)(((unsigned __int128)fast * fast + shift) % number);
      divisor = common_divisor(number, slow > fast ? slow - fast : fast - slow);
    }
    if (divisor != number) return divisor;
  }
}

uint64_t modular_generator(uint64_t prime) {
  uint64_t factors[16]; // the 16 least primes multiply to more than 2^64
  int count = 0;
  for (uint64_t left = prime - 1; left > 1;) {
    uint64_t factor = left;
    while (!modular_is_prime(factor)) factor = find_divisor(factor);
    factors[count++] = factor;
    while (left % factor == 0) left /= factor;
  }
  for (uint64_t candidate = 2;; candidate++) {
    int i = 0;
    while (i < count && modular_power(candidate, (prime - 1) / factors[i], prime) != 1) i++;
    if (i == count) return candidate;
  }
}

uint64_t modular_reciprocal(uint64_t odd) {
  // An odd number is its own inverse in three bits, and each of Newton's steps doubles them.
  uint64_t inverse = odd;
  for (int i = 0; i < 5; i++) inverse *= 2 - odd * inverse;
  return inverse;
}
