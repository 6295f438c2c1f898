#include "tests/support/oracle.h"

#include "tests/support/testing.h"

#include <math.h>
#include <stdlib.h>

// Types 1 and 2 take LANES points at a time. A mode's number on each axis is split into digits, and
// its phase is a product of one tabulated factor for each digit: one sine a digit, not one a mode.
enum { LANES = 32, DIGIT_BITS = 4, BASE = 1 << DIGIT_BITS, MAX_DIGITS = 24 };

// With fewer terms, starting threads costs more than it saves.
static const double parallel_terms = 1e6;

typedef struct lanes {
  double re[LANES], im[LANES];
} lanes;

typedef struct phase_table {
  int digits;
  struct {
    int axis, shift, value;
  } digit[MAX_DIGITS]; // slowest first
  lanes factor[MAX_DIGITS][BASE];
  lanes product[MAX_DIGITS + 1]; // of the lowest mode's phase and the first i digits' factors
} phase_table;

static double complex unit(double angle) {
  if (fabs(angle) < 1e-9) return CMPLX(1, angle);
  return CMPLX(cos(angle), sin(angle));
}

// exp(i a.b)
static double complex exact_phase(const double a[3], const double b[3]) {
  double high = 0, low = 0;
  for (int axis = 0; axis < 3; axis++) {
    double product = a[axis] * b[axis], sum = high + product, part = sum - high;
    low += fma(a[axis], b[axis], -product) + ((high - (sum - part)) + (product - part));
    high = sum;
  }
  return unit(high) * unit(low);
}

static int exponent_sign(const test_problem *p) { return (p->sign >= 0) != p->adjoint ? 1 : -1; }

static bool is_halved(const test_problem *p, int axis) { return p->real && axis == 0; }

static void read_point(const test_problem *p, int first, int64_t index, int sign, double out[3]) {
  for (int axis = 0; axis < 3; axis++)
    out[axis] =
        axis < p->dim ? sign * test_get_real(p->coordinates[first + axis], p->single, index) : 0;
}

static void set_lane(lanes *to, int lane, double complex value) {
  to->re[lane] = creal(value);
  to->im[lane] = cimag(value);
}

static void multiply(lanes *restrict to, const lanes *a, const lanes *b) {
  for (int i = 0; i < LANES; i++) {
    to->re[i] = a->re[i] * b->re[i] - a->im[i] * b->im[i];
    to->im[i] = a->re[i] * b->im[i] + a->im[i] * b->re[i];
  }
}

static phase_table *table_create(const test_problem *p) {
  phase_table *table = test_allocate(1, sizeof *table);
  for (int axis = p->dim - 1; axis >= 0; axis--)
    for (int shift = 32 - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS)
      if ((p->modes[axis] - 1) >> shift > 0) {
        table->digit[table->digits].axis = axis;
        table->digit[table->digits++].shift = shift;
      }
  return table;
}

// Takes the points first .. first + used, through `indices` unless that is NULL.
static void table_load(phase_table *table, const test_problem *p, const int64_t *indices,
                       int64_t first, int used) {
  double lowest[3];
  for (int axis = 0; axis < 3; axis++)
    lowest[axis] = is_halved(p, axis) ? 0 : -floor(0.5 * (double)p->modes[axis]);
  for (int lane = 0; lane < used; lane++) {
    double x[3] = {0};
    read_point(p, 0, indices ? indices[first + lane] : first + lane, exponent_sign(p), x);
    set_lane(&table->product[0], lane, exact_phase(lowest, x));
    for (int d = 0; d < table->digits; d++) {
      double scale = (double)((int64_t)1 << table->digit[d].shift);
      set_lane(&table->factor[d][0], lane, 1);
      set_lane(&table->factor[d][1], lane, unit(scale * x[table->digit[d].axis]));
    }
  }
  for (int d = 0; d < table->digits; d++) {
    table->digit[d].value = -1;
    for (int value = 2; value < BASE; value++)
      multiply(&table->factor[d][value], &table->factor[d][value - 1], &table->factor[d][1]);
  }
}

// The loaded points' phases for the mode at an index of f.
static const lanes *table_phases(phase_table *table, const test_problem *p, int64_t index) {
  int64_t mode[3] = {0};
  for (int axis = 0; axis < p->dim; axis++) {
    int64_t size = test_problem_entries(p, axis);
    mode[axis] = index % size + (p->modeord && !is_halved(p, axis) ? size / 2 : 0);
    if (mode[axis] >= size) mode[axis] -= size;
    index /= size;
  }
  bool stale = false;
  for (int d = 0; d < table->digits; d++) {
    int value = (int)(mode[table->digit[d].axis] >> table->digit[d].shift) & (BASE - 1);
    stale = stale || value != table->digit[d].value;
    table->digit[d].value = value;
    if (stale) multiply(&table->product[d + 1], &table->product[d], &table->factor[d][value]);
  }
  return &table->product[table->digits];
}

static int lanes_used(int64_t first, int64_t count) {
  return count - first < LANES ? (int)(count - first) : LANES;
}

static bool worth_threads(const test_problem *p, int64_t count) {
  return (double)count * (double)(test_problem_input(p).length * p->vectors) > parallel_terms;
}

static double complex dot(const lanes *a, const lanes *b) {
  double re = 0, im = 0;
#pragma omp simd reduction(+ : re, im)
  for (int i = 0; i < LANES; i++) {
    re += a->re[i] * b->re[i] - a->im[i] * b->im[i];
    im += a->re[i] * b->im[i] + a->im[i] * b->re[i];
  }
  return CMPLX(re, im);
}

static void points_to_modes(const test_problem *p, int64_t count, const int64_t *indices,
                            long double complex *total) {
  test_values c = test_problem_c(p);
#pragma omp parallel if (worth_threads(p, count))
  {
    phase_table *table = table_create(p);
    lanes *strengths = test_allocate(p->vectors, sizeof *strengths);
    long double complex *sums = test_allocate(p->vectors * count, sizeof *sums);
#pragma omp for schedule(dynamic, 4) nowait
    for (int64_t first = 0; first < p->points; first += LANES) {
      int used = lanes_used(first, p->points);
      table_load(table, p, NULL, first, used);
      for (int64_t v = 0; v < p->vectors; v++)
        for (int lane = 0; lane < LANES; lane++)
          set_lane(&strengths[v], lane,
                   lane < used ? test_value(c, v * p->points + first + lane) : 0);
      for (int64_t i = 0; i < count; i++) {
        const lanes *phases = table_phases(table, p, indices[i]);
        for (int64_t v = 0; v < p->vectors; v++) sums[v * count + i] += dot(phases, &strengths[v]);
      }
    }
#pragma omp critical
    for (int64_t i = 0; i < p->vectors * count; i++) total[i] += sums[i];
    free(sums);
    free(strengths);
    free(table);
  }
}

static void add_scaled(lanes *restrict to, const lanes *a, double complex scale) {
  for (int i = 0; i < LANES; i++) {
    to->re[i] += a->re[i] * creal(scale) - a->im[i] * cimag(scale);
    to->im[i] += a->re[i] * cimag(scale) + a->im[i] * creal(scale);
  }
}

// Adds the modes from `start` to `end` into sums[vector][lane], for the loaded points.
static void add_modes(phase_table *table, const test_problem *p, int64_t start, int64_t end,
                      long double complex *sums) {
  // A run of modes is summed in double, and is short enough to lose little by it.
  enum { RUN = 256 };
  test_values f = test_problem_f(p);
  lanes *runs = test_allocate(p->vectors, sizeof *runs);
  for (int64_t mode = start; mode < end; mode++) {
    const lanes *phases = table_phases(table, p, mode);
    for (int64_t v = 0; v < p->vectors; v++) {
      add_scaled(&runs[v], phases,
                 test_problem_multiplicity(p, f, mode) * test_value(f, v * f.length + mode));
      if ((mode + 1) % RUN && mode + 1 < end) continue;
      for (int lane = 0; lane < LANES; lane++)
        sums[v * LANES + lane] += CMPLX(runs[v].re[lane], runs[v].im[lane]);
      runs[v] = (lanes){{0}, {0}};
    }
  }
  free(runs);
}

static void modes_to_points(const test_problem *p, int64_t count, const int64_t *indices,
                            long double complex *total) {
  // A small sample of points would occupy few threads, so the modes are shared out too.
  enum { SHARE = 1 << 14 };
  int64_t modes = test_problem_f(p).length;
#pragma omp parallel for collapse(2) schedule(dynamic) if (worth_threads(p, count))
  for (int64_t first = 0; first < count; first += LANES)
    for (int64_t start = 0; start < modes; start += SHARE) {
      int used = lanes_used(first, count);
      phase_table *table = table_create(p);
      long double complex *sums = test_allocate(p->vectors * LANES, sizeof *sums);
      table_load(table, p, indices, first, used);
      add_modes(table, p, start, start + SHARE < modes ? start + SHARE : modes, sums);
#pragma omp critical
      for (int64_t v = 0; v < p->vectors; v++)
        for (int lane = 0; lane < used; lane++)
          total[v * count + first + lane] += sums[v * LANES + lane];
      free(sums);
      free(table);
    }
}

static void points_to_points(const test_problem *p, int64_t count, const int64_t *indices,
                             long double complex *total) {
  test_values input = test_problem_input(p);
#pragma omp parallel for schedule(dynamic) if (worth_threads(p, 16 * count))
  for (int64_t i = 0; i < count; i++) {
    double to[3], from[3];
    read_point(p, p->adjoint ? 0 : 3, indices[i], exponent_sign(p), to);
    for (int64_t first = 0; first < input.length; first += LANES) {
      int used = lanes_used(first, input.length);
      double complex phases[LANES];
      for (int lane = 0; lane < used; lane++) {
        read_point(p, p->adjoint ? 3 : 0, first + lane, 1, from);
        phases[lane] = exact_phase(to, from);
      }
      for (int64_t v = 0; v < p->vectors; v++) {
        double complex sum = 0;
        for (int lane = 0; lane < used; lane++)
          sum += phases[lane] * test_get(input.data, p->single, v * input.length + first + lane);
        total[v * count + i] += sum;
      }
    }
  }
}

void test_direct_sum(const test_problem *problem, int64_t count, const int64_t *indices,
                     double complex *exact) {
  long double complex *total = test_allocate(problem->vectors * count, sizeof *total);
  if (problem->type == 3)
    points_to_points(problem, count, indices, total);
  else if (test_problem_writes_c(problem))
    modes_to_points(problem, count, indices, total);
  else
    points_to_modes(problem, count, indices, total);
  bool real = test_problem_output(problem).real;
  for (int64_t i = 0; i < problem->vectors * count; i++)
    exact[i] = (double complex)(real ? creall(total[i]) : total[i]);
  free(total);
}
