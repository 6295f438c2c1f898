// The prolate spheroidal wave function of order zero, on [-1, 1], scaled to 1 at 0.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_KERNEL_PROLATE_H
#define NUFFT_CORE_OPERATORS_NUFFT_KERNEL_PROLATE_H

// Enough for a bandwidth of 50, which the widest kernel stays under.
enum { PROLATE_TERMS = 40 };

typedef struct prolate {
  long double legendre[PROLATE_TERMS]; // coefficients of P0, P2, P4, ...
} prolate;

prolate prolate_make(double bandwidth);
long double prolate_value(const prolate *function, long double x);

static inline long double prolate_integral(const prolate *function) {
  return 2 * function->legendre[0];
}

#endif
