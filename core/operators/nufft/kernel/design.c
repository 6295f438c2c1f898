#include "core/operators/nufft/kernel/design.h"

#include "core/base/fork_lock.h"
#include "core/operators/nufft/kernel/prolate.h"

#include <complex.h>
#include <math.h>
#include <stdatomic.h>
#include <stdbool.h>

const double design_oversampling[DESIGN_LEVELS] = {1.125, 1.2, 1.25, 4.0 / 3, 1.4, 1.5, 5.0 / 3,
                                                   1.8,   2,   2.5,  3,       4,   6};

enum { MAX_NODES = KERNEL_SERIES_TERMS };
_Static_assert(2 * KERNEL_MAX_TERMS <= MAX_NODES, "a cell's polynomial must fit");

// Chebyshev interpolation on [-1, 1] at `count` nodes.
typedef struct interpolation {
  int count;
  long double nodes[MAX_NODES];
} interpolation;

static interpolation interpolation_make(int count) {
  interpolation fit = {.count = count};
  for (int j = 0; j < count; j++) fit.nodes[j] = cosl(M_PIl * (j + 0.5L) / count);
  return fit;
}

static void chebyshev_series(const interpolation *fit, const long double *values,
                             long double *series) {
  for (int k = 0; k < fit->count; k++) series[k] = 0;
  for (int j = 0; j < fit->count; j++) {
    long double x = fit->nodes[j], current = 1, previous = x;
    for (int k = 0; k < fit->count; k++) {
      series[k] += (k ? 2 : 1) * values[j] * current / fit->count;
      long double next = 2 * x * current - previous;
      previous = current;
      current = next;
    }
  }
}

static void powers_from_series(int count, const long double *series, long double *powers) {
  long double current[MAX_NODES + 1] = {1}, previous[MAX_NODES + 1] = {0, 1};
  for (int power = 0; power < count; power++) powers[power] = 0;
  for (int k = 0; k < count; k++)
    for (int power = count - 1; power >= 0; power--) {
      powers[power] += series[k] * current[power];
      long double next = (power ? 2 * current[power - 1] : 0) - previous[power];
      previous[power] = current[power];
      current[power] = next;
    }
}

// How far cell `index` of a point's kernel lies from the point.
static double cell_distance(int width, int index) { return index + (1 - width) / 2.0; }

void design_fit(nufft_kernel *kernel, design_outline *outline, const void *context) {
  int width = kernel->width, pairs = (width + 1) / 2;
  interpolation fit = interpolation_make(2 * (pairs + 1));
  for (int i = 0; i < pairs; i++) {
    long double values[MAX_NODES], series[MAX_NODES], powers[MAX_NODES] = {0};
    for (int j = 0; j < fit.count; j++)
      values[j] = outline(context, (2 * cell_distance(width, i) + fit.nodes[j]) / width);
    chebyshev_series(&fit, values, series);
    powers_from_series(fit.count, series, powers);
    for (int k = 0, power = 0; k <= pairs; k++, power += 2) {
      kernel->even[i][k] = (double)powers[power];
      kernel->odd[i][k] = 2 * i + 1 == width ? 0 : (double)powers[power + 1];
    }
  }
}

// The prolate function is its own Fourier transform, up to scale.
static void fit_transform(nufft_kernel *kernel, const prolate *shape, double bandwidth) {
  interpolation fit = interpolation_make(KERNEL_SERIES_TERMS);
  long double values[MAX_NODES], series[MAX_NODES];
  long double edge = M_PIl * kernel->width * kernel->transform.band / bandwidth;
  for (int j = 0; j < fit.count; j++)
    values[j] = kernel->width * prolate_integral(shape) / 2 *
                prolate_value(shape, edge * sqrtl((fit.nodes[j] + 1) / 2));
  chebyshev_series(&fit, values, series);
  for (int k = 0; k < fit.count; k++) kernel->transform.terms[k] = (double)series[k];
}

static void evaluate(const nufft_kernel *kernel, double u, double *weights) {
  int pairs = (kernel->width + 1) / 2;
  for (int i = 0; i < pairs; i++) {
    double even = 0, odd = 0;
    for (int k = pairs; k >= 0; k--) {
      even = even * u * u + kernel->even[i][k];
      odd = odd * u * u + kernel->odd[i][k];
    }
    weights[i] = even + u * odd;
    weights[kernel->width - 1 - i] = even - u * odd;
  }
}

// The relative error at one frequency, of a point with these weights.
static double complex mode_error(const nufft_kernel *kernel, const double *weights, double u,
                                 double frequency) {
  double complex step = cexp(2 * M_PI * I * frequency), sum = 0;
  for (int i = kernel->width - 1; i >= 0; i--) sum = sum * step + weights[i];
  sum *= cexp(2 * M_PI * I * frequency * (cell_distance(kernel->width, 0) + u / 2));
  return sum / kernel_transform(&kernel->transform, frequency) - 1;
}

// Measures the polynomials that will run, so that their own error counts. By symmetry, half the
// offsets and half the band suffice.
static void measure(kernel_design *design) {
  enum { OFFSETS = 10, FREQUENCIES = 48 };
  const nufft_kernel *kernel = &design->kernel;
  double band = kernel->transform.band, energy = 0, amplification = 0;
  for (int j = 0; j <= OFFSETS; j++) {
    double u = (double)j / OFFSETS, weights[KERNEL_MAX_WIDTH] = {0}, squares = 0, mean = 0;
    evaluate(kernel, u, weights);
    for (int k = 0; k <= FREQUENCIES; k++) {
      double complex error = mode_error(kernel, weights, u, band * k / FREQUENCIES);
      double share = (k % FREQUENCIES ? 1.0 : 0.5) / FREQUENCIES, size = cabs(error);
      squares += share * size * size;
      mean += share * creal(error);
      design->error_peak = fmax(design->error_peak, size);
    }
    design->error_rms = fmax(design->error_rms, sqrt(squares));
    design->error_mean = fmax(design->error_mean, fabs(mean));
    for (int i = 0; j == 0 && i < kernel->width; i++) energy += weights[i] * weights[i];
  }
  for (int k = 0; k < FREQUENCIES; k++)
    amplification += pow(kernel_transform(&kernel->transform, band * (k + 0.5) / FREQUENCIES), -2);
  double edge = kernel_transform(&kernel->transform, band);
  design->noise_rms = sqrt(energy * amplification / FREQUENCIES);
  design->noise_peak = sqrt(energy) / edge;
  design->contrast = kernel_transform(&kernel->transform, 0) / edge;
}

static long double prolate_outline(const void *shape, long double z) {
  return prolate_value(shape, z);
}

static void make(kernel_design *design, double oversampling, int width) {
  // The transform's main lobe ends just short of where the first alias of the band begins.
  double band = 0.5 / oversampling, bandwidth = M_PI * width * (1 - band) - 0.1;
  prolate shape = prolate_make(bandwidth);
  design->kernel.width = width;
  design->kernel.transform.band = band;
  design_fit(&design->kernel, prolate_outline, &shape);
  fit_transform(&design->kernel, &shape, bandwidth);
  measure(design);
}

FORK_LOCK(designs)

const kernel_design *design_get(int level, int width) {
  static kernel_design designs[DESIGN_LEVELS][KERNEL_MAX_WIDTH + 1];
  static atomic_bool made[DESIGN_LEVELS][KERNEL_MAX_WIDTH + 1];
  if (!made[level][width]) {
    lock_designs();
    if (!made[level][width]) make(&designs[level][width], design_oversampling[level], width);
    made[level][width] = true;
    unlock_designs();
  }
  return &designs[level][width];
}

int design_width_bound(int level, double tol) {
  double gain_per_cell = M_PI * sqrt(1 - 1 / design_oversampling[level]);
  return (int)fmax(KERNEL_MIN_WIDTH, -log(tol) / gain_per_cell);
}
