#include "tests/solver/dense.h"

#include "tests/support/testing.h"

#include <stdlib.h>

static double mode_of(const dense *a, int64_t column, int axis) {
  for (int earlier = 0; earlier < axis; earlier++) column /= a->modes[earlier];
  int64_t size = a->modes[axis], index = column % size;
  int64_t mode = !a->modeord ? index - size / 2 : 2 * index < size ? index : index - size;
  return (double)mode;
}

void dense_fill(dense *a) {
  a->columns = a->modes[0] * a->modes[1] * a->modes[2];
  a->matrix = test_allocate(a->points * a->columns, sizeof *a->matrix);
  for (int64_t j = 0; j < a->points; j++)
    for (int64_t k = 0; k < a->columns; k++) {
      double phase = 0;
      for (int axis = 0; axis < a->dim; axis++) phase += mode_of(a, k, axis) * a->axes[axis][j];
      a->matrix[j * a->columns + k] = cexp(I * a->sign * phase);
    }
}

static void forward(const dense *a, const double complex *map, const double complex *f,
                    double complex *c) {
  for (int64_t j = 0; j < a->points; j++) {
    c[j] = 0;
    for (int64_t k = 0; k < a->columns; k++)
      c[j] += a->matrix[j * a->columns + k] * (map ? map[k] * f[k] : f[k]);
  }
}

void dense_add_adjoint(const dense *a, const double *weights, const double complex *map,
                       const double complex *c, double complex *f) {
  for (int64_t j = 0; j < a->points; j++)
    for (int64_t k = 0; k < a->columns; k++)
      f[k] += conj(a->matrix[j * a->columns + k] * (map ? map[k] : 1)) * c[j] *
              (weights ? weights[j] : 1);
}

void dense_add_normal(const dense *a, const double *weights, const double complex *map,
                      const double complex *f, double complex *g) {
  double complex *c = test_allocate(a->points, sizeof *c);
  forward(a, map, f, c);
  dense_add_adjoint(a, weights, map, c, g);
  free(c);
}

void dense_density(const dense *a, int iterations, double *weights) {
  int64_t points = a->points, columns = a->columns;
  double *kernel = test_allocate(points * points, sizeof *kernel);
  double *densities = test_allocate(points, sizeof *densities);
  for (int64_t i = 0; i < points; i++) {
    weights[i] = 1;
    for (int64_t j = 0; j < points; j++) {
      double complex product = 0;
      for (int64_t k = 0; k < columns; k++)
        product += a->matrix[i * columns + k] * conj(a->matrix[j * columns + k]);
      kernel[i * points + j] = creal(product * conj(product)) / (double)columns;
    }
  }
  for (int iteration = 0; iteration < iterations; iteration++) {
    for (int64_t i = 0; i < points; i++) {
      densities[i] = 0;
      for (int64_t j = 0; j < points; j++) densities[i] += kernel[i * points + j] * weights[j];
    }
    for (int64_t i = 0; i < points; i++) weights[i] /= densities[i];
  }
  free(densities);
  free(kernel);
}
