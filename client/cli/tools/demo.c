// `nufft demo`: one large 1D type 1 transform, run twice and checked against a direct sum.
#include "client/cli/io/console.h"
#include "client/cli/tools/tools.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double tolerance = 1e-12;

enum {
  MODES = 20000,
  // The direct sum takes evenly spaced modes from the whole band.
  SAMPLES = 100,
  SAMPLE_STEP = 199,
  FIRST_SAMPLE = -(SAMPLES - 1) * SAMPLE_STEP / 2,
  BLOCK = 256, // points summed at a time
  LANES = 4,   // independent partial sums, which the compiler can vectorise
};

// From -1 to 1, by the SplitMix64 generator.
static double random_real(uint64_t *state) {
  uint64_t bits = *state += 0x9E3779B97F4A7C15U;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
  return (double)((bits ^ bits >> 31) >> 11) * 0x1p-52 - 1;
}

// exp(ikx). Rounding the product would cost 1e-12, so its rounding error is put back.
static double complex phase(int k, double x) {
  double angle = k * x, lost = fma(k, x, -angle);
  double cosine = cos(angle), sine = sin(angle);
  return CMPLX(cosine - lost * sine, sine + lost * cosine);
}

// Each point's term steps from sample to sample by a product, which loses under 1e-14 in all.
static void add_block(int count, const double *x, const double complex *c,
                      long double complex sums[SAMPLES]) {
  double term_real[BLOCK] = {0}, term_imag[BLOCK] = {0};
  double step_real[BLOCK] = {0}, step_imag[BLOCK] = {0};
  for (int j = 0; j < count; j++) {
    double complex term = c[j] * phase(FIRST_SAMPLE, x[j]), step = phase(SAMPLE_STEP, x[j]);
    term_real[j] = creal(term);
    term_imag[j] = cimag(term);
    step_real[j] = creal(step);
    step_imag[j] = cimag(step);
  }
  for (int sample = 0; sample < SAMPLES; sample++) {
    double sum_real[LANES] = {0}, sum_imag[LANES] = {0};
    for (int j = 0; j < BLOCK; j += LANES)
      for (int lane = 0; lane < LANES; lane++) {
        sum_real[lane] += term_real[j + lane];
        sum_imag[lane] += term_imag[j + lane];
      }
    for (int lane = 0; lane < LANES; lane++) sums[sample] += CMPLX(sum_real[lane], sum_imag[lane]);
    for (int j = 0; j < BLOCK; j++) {
      double real = term_real[j] * step_real[j] - term_imag[j] * step_imag[j];
      term_imag[j] = term_real[j] * step_imag[j] + term_imag[j] * step_real[j];
      term_real[j] = real;
    }
  }
}

static double relative_error(const double complex *f, const long double complex exact[SAMPLES]) {
  long double error = 0, norm = 0;
  for (int sample = 0; sample < SAMPLES; sample++) {
    error =
        hypotl(error, cabsl(f[MODES / 2 + FIRST_SAMPLE + sample * SAMPLE_STEP] - exact[sample]));
    norm = hypotl(norm, cabsl(exact[sample]));
  }
  return (double)(error / norm);
}

static bool timed_call(const char *label, int64_t points, const double *x, const double complex *c,
                       double complex *f, nufft_opts *opts) {
  nufft_times times = {0};
  opts->times = &times;
  opts->progress_context = (void *)label;
  double start = console_seconds();
  int status = nufft1d1(points, x, c, 1, tolerance, MODES, f, opts);
  double seconds = console_seconds() - start;
  opts->times = NULL;
  if (!console_check(status)) return false;
  printf("%-12s %.1f ms (transfer %.1f ms, compute %.1f ms)\n", label, 1e3 * seconds,
         1e3 * times.transfer, 1e3 * times.compute);
  return true;
}

static bool run(int64_t points, double *x, double complex *c, nufft_opts *opts) {
  static double complex first[MODES], cached[MODES];
  printf("transform    1D type 1, %lld random points to %d modes, tolerance %g\n",
         (long long)points, MODES, tolerance);
  uint64_t state = 1;
  for (int64_t j = 0; j < points; j++) {
    x[j] = M_PI * random_real(&state);
    double real = random_real(&state);
    c[j] = CMPLX(real, random_real(&state));
  }
  // The status comes afterwards, so that the first call pays for starting an embedded engine.
  nufft_status status;
  if (!timed_call("first call", points, x, c, first, opts) ||
      !timed_call("cached call", points, x, c, cached, opts) ||
      !command_fetch_status(opts, &status))
    return false;
  printf("server       %s\n", status.server);
  printf("device       %s (%s)\n", status.device, status.description);

  long double complex exact[SAMPLES] = {0};
  for (int64_t start = 0; start < points; start += BLOCK) {
    add_block(points - start < BLOCK ? (int)(points - start) : BLOCK, x + start, c + start, exact);
    console_progress("direct sum", (double)start / (double)points);
  }
  console_end_progress();
  double first_error = relative_error(first, exact), error = relative_error(cached, exact);
  if (first_error > error || isnan(first_error)) error = first_error;
  printf("error        %.1e, relative to a direct sum on %d of the modes\n", error, SAMPLES);
  return error <= tolerance ||
         console_fail("the error is %.1e, above the tolerance %g", error, tolerance);
}

bool command_demo(const command_line *line, nufft_opts *opts) {
  int64_t points = line_value(line, "count", nufft_integer(NULL, 10000000)).value.integer;
  double *x = console_allocate(points, NUFFT_FLOAT64, "the demo");
  double complex *c = x ? console_allocate(points, NUFFT_COMPLEX128, "the demo") : NULL;
  bool passed = c && run(points, x, c, opts);
  free(x);
  free(c);
  return passed;
}
