#include "core/operators/nufft/kernel/prolate.h"

#include <math.h>

// In the orthonormal even Legendre basis the prolate differential operator is tridiagonal. Its
// lowest eigenvalue is close to bandwidth - 3/4 and the next is near 5 bandwidth, so inverse
// iteration from that shift gains about two digits a pass.
prolate prolate_make(double bandwidth) {
  enum { N = PROLATE_TERMS, PASSES = 12 };
  long double square = (long double)bandwidth * bandwidth, shift = bandwidth - 0.75L;
  long double pivot[N], beside[N], vector[N] = {1};
  for (int i = 0; i < N; i++) {
    long double k = 2 * i;
    pivot[i] = k * (k + 1) + square * (2 * k * (k + 1) - 1) / ((2 * k + 3) * (2 * k - 1)) - shift;
    if (i > 0) pivot[i] -= beside[i - 1] * beside[i - 1] / pivot[i - 1];
    beside[i] = square * (k + 2) * (k + 1) / ((2 * k + 3) * sqrtl((2 * k + 1) * (2 * k + 5)));
  }
  for (int pass = 0; pass < PASSES; pass++) {
    for (int i = 1; i < N; i++) vector[i] -= beside[i - 1] / pivot[i - 1] * vector[i - 1];
    vector[N - 1] /= pivot[N - 1];
    for (int i = N - 2; i >= 0; i--) vector[i] = (vector[i] - beside[i] * vector[i + 1]) / pivot[i];
  }
  prolate function;
  for (int i = 0; i < N; i++) function.legendre[i] = vector[i] * sqrtl(2 * i + 0.5L);
  long double peak = prolate_value(&function, 0);
  for (int i = 0; i < N; i++) function.legendre[i] /= peak;
  return function;
}

long double prolate_value(const prolate *function, long double x) {
  long double even = 1, odd = x, sum = function->legendre[0];
  for (int i = 1; i < PROLATE_TERMS; i++) {
    int k = 2 * i;
    even = ((2 * k - 1) * x * odd - (k - 1) * even) / k;
    odd = ((2 * k + 1) * x * even - k * odd) / (k + 1);
    sum += function->legendre[i] * even;
  }
  return sum;
}
