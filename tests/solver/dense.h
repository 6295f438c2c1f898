// A type 2 transform as a matrix, and the solver's operators made from it, in double precision.
// It shares no code with the engine. For one thread.
#ifndef NUFFT_TESTS_SOLVER_DENSE_H
#define NUFFT_TESTS_SOLVER_DENSE_H

#include <complex.h>
#include <stdint.h>

typedef struct dense {
  // Set by the caller. Axes beyond `dim` have one mode.
  int dim, sign, modeord;
  int64_t modes[3], points;
  double *axes[3];

  int64_t columns;
  double complex *matrix; // [points][columns], for free()
} dense;

void dense_fill(dense *a);

// f += conj(map) A^H (weights c). `weights` and `map` may be NULL.
void dense_add_adjoint(const dense *a, const double *weights, const double complex *map,
                       const double complex *c, double complex *f);

// g += conj(map) A^H (weights A (map f)), likewise.
void dense_add_normal(const dense *a, const double *weights, const double complex *map,
                      const double complex *f, double complex *g);

// The iteration of Pipe and Menon with the kernel |A A^H|^2 / columns, from weights of 1.
void dense_density(const dense *a, int iterations, double *weights);

#endif
