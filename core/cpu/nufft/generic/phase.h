// A complex exponential that vectorises, good to the variant's precision.
#ifndef NUFFT_CORE_CPU_NUFFT_GENERIC_PHASE_H
#define NUFFT_CORE_CPU_NUFFT_GENERIC_PHASE_H

#include "core/cpu/nufft/generic/variant.h"

typedef struct unit_phase {
  double cosine, sine;
} unit_phase;

// Its users are compiled without contraction, which their exact products need.
#ifdef __FP_FAST_FMA
#define MULTIPLY_ADD(a, b, c) fma(a, b, c)
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

// Taylor series for an angle of at most pi / 4, then the angle doubled twice.
SPECIALISED unit_phase phase_of_turns(double turns) {
  const int degree = VARIANT_SINGLE ? 10 : 16;
  double angle = M_PI / 2 * (turns - rint(turns)), square = -angle * angle;
  double factorial = VARIANT_SINGLE ? 3628800 : 20922789888000; // of the degree
  double c = 1 / factorial, s = 1 / (factorial * (degree + 1));
  UNROLL(8)
  for (int k = degree; k > 0; k -= 2) {
    s = MULTIPLY_ADD(s, square, k / factorial);
    factorial /= k * (k - 1);
    c = MULTIPLY_ADD(c, square, 1 / factorial);
  }
  s *= angle;
  double half_cosine = (c - s) * (c + s), half_sine = 2 * s * c;
  return (unit_phase){(half_cosine - half_sine) * (half_cosine + half_sine),
                      2 * half_sine * half_cosine};
}

#endif
