// Scaling by powers of two, which is exact. It keeps vectors near 1, so that their products fit the
// working precision whatever the scale of the caller's arrays. Compiles for the host and the GPU.
#ifndef NUFFT_CORE_OPERATORS_LINOP_EXPONENT_H
#define NUFFT_CORE_OPERATORS_LINOP_EXPONENT_H

#include "core/base/host_device.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
  EXPONENT_LIMIT = 1022, // 2^e and 2^-e are both normal doubles up to here
  EXPONENT_NOT_FINITE = 1024,
  EXPONENT_ORDINARY = 20, // values within this power of two of 1 are left as they are
};

// The peak of some values is the exponent of the largest, plus a bias that makes it positive. It is
// 0 if all are zero, and PEAK_INVALID if one is not finite or is a negative weight.
enum { PEAK_BIAS = 1 << 12, PEAK_INVALID = 1 << 13 };

// The exponent to take out of values with this peak.
NUFFT_SHARED int32_t exponent_of_peak(int32_t peak) {
  int32_t exponent = peak == 0 || peak == PEAK_INVALID ? 0 : peak - PEAK_BIAS;
  return exponent >= -EXPONENT_ORDINARY && exponent <= EXPONENT_ORDINARY ? 0 : exponent;
}

NUFFT_SHARED int32_t exponent_clamp(int32_t exponent) {
  int32_t raised = exponent < -EXPONENT_LIMIT ? -EXPONENT_LIMIT : exponent;
  return raised > EXPONENT_LIMIT ? EXPONENT_LIMIT : raised;
}

// Zero and the denormal numbers give -1023.
NUFFT_SHARED int32_t exponent_of(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return (int32_t)(bits >> 52 & 0x7ff) - 1023;
}

// 2^exponent, as far as the limit.
NUFFT_SHARED double exponent_power(int32_t exponent) {
  uint64_t bits = (uint64_t)(exponent_clamp(exponent) + 1023) << 52;
  double power;
  memcpy(&power, &bits, sizeof power);
  return power;
}

// value weight 2^exponent, with no overflow or underflow on the way. Floats have room as doubles.
NUFFT_SHARED double exponent_product(bool single, double value, double weight, int32_t exponent) {
  if (single) return value * weight * exponent_power(exponent);
  int32_t own = exponent_clamp(exponent_of(weight)), total = exponent + own;
  int32_t first = total / 2 < EXPONENT_LIMIT - 1 ? total / 2 : EXPONENT_LIMIT - 1;
  return value * (weight * exponent_power(-own) * exponent_power(first)) *
         exponent_power(total - first);
}

#endif
