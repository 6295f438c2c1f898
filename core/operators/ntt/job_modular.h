// Number theory for 64-bit moduli, for planning: exact, and not fast. Nothing here has state.
#ifndef NUFFT_CORE_OPERATORS_NTT_JOB_MODULAR_H
#define NUFFT_CORE_OPERATORS_NTT_JOB_MODULAR_H

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t modular_product(uint64_t a, uint64_t b, uint64_t modulus) {
  return (uint64_t)((unsigned __int128)a * b % modulus);
}

uint64_t modular_power(uint64_t base, uint64_t exponent, uint64_t modulus);
bool modular_is_prime(uint64_t number);

// The least primitive root of an odd prime. Takes some milliseconds at worst.
uint64_t modular_generator(uint64_t prime);

// The inverse of an odd number modulo 2^64.
uint64_t modular_reciprocal(uint64_t odd);

#endif
