#include "tests/support/accuracy.h"

#include "tests/support/oracle.h"
#include "tests/support/testing.h"

#include <nufft_status.h>

#include <math.h>
#include <stdlib.h>

enum { MIN_SAMPLES = 64, MAX_SAMPLES = 4096, END_SAMPLES = 4 };

// The terms that one reference may sum. Type 3 pays a sine for each.
static const double mode_terms = 2e7, point_terms = 1e6;

static double power(double complex value) {
  return creal(value) * creal(value) + cimag(value) * cimag(value);
}

// The position in f of the mode that is lowest on every axis, or highest.
static int64_t corner_index(const test_problem *p, bool highest) {
  int64_t index = 0;
  for (int axis = p->dim - 1; axis >= 0; axis--) {
    int64_t size = test_problem_entries(p, axis);
    bool rotated = p->modeord && !(p->real && axis == 0);
    index = index * size + ((highest ? size - 1 : 0) + (rotated ? size - size / 2 : 0)) % size;
  }
  return index;
}

static void choose_outputs(test_reference *reference, test_problem *p) {
  int64_t outputs = test_problem_output(p).length;
  double each = (double)(test_problem_input(p).length * p->vectors) + 1;
  double affordable = (p->type == 3 ? point_terms : mode_terms) / each;
  int64_t fair = (int64_t)fmin(fmax(affordable, MIN_SAMPLES), MAX_SAMPLES);
  bool all = outputs <= fair + END_SAMPLES;
  reference->fair = all ? outputs : fair;
  reference->count = all ? outputs : fair + END_SAMPLES;
  int64_t *indices = reference->indices = test_allocate(reference->count, sizeof *indices);
  // One from each of `fair` equal stretches.
  for (int64_t i = 0; i < reference->fair; i++)
    indices[i] = test_random_integer(&p->random, i * outputs / reference->fair,
                                     (i + 1) * outputs / reference->fair - 1);
  if (all) return;
  bool modes = p->type != 3 && !test_problem_writes_c(p);
  indices[fair] = 0;
  indices[fair + 1] = outputs - 1;
  indices[fair + 2] = modes ? corner_index(p, false) : 1;
  indices[fair + 3] = modes ? corner_index(p, true) : outputs - 2;
}

test_reference test_reference_create(test_problem *problem) {
  test_reference reference;
  choose_outputs(&reference, problem);
  reference.exact = test_allocate(problem->vectors * reference.count, sizeof *reference.exact);
  test_direct_sum(problem, reference.count, reference.indices, reference.exact);
  reference.input_sum = test_allocate(problem->vectors, sizeof(double));
  reference.input_power = test_allocate(problem->vectors, sizeof(double));
  test_values input = test_problem_input(problem);
  for (int64_t v = 0; v < problem->vectors; v++)
    for (int64_t i = 0; i < input.length; i++) {
      double square = power(test_value(input, v * input.length + i));
      int times = test_problem_multiplicity(problem, input, i);
      reference.input_sum[v] += times * sqrt(square);
      reference.input_power[v] += times * square;
    }
  return reference;
}

void test_reference_destroy(test_reference *reference) {
  free(reference->indices);
  free(reference->exact);
  free(reference->input_sum);
  free(reference->input_power);
}

static void note_worst(test_errors *errors, double error, int64_t index) {
  if (!(error > errors->worst)) return;
  errors->worst = error;
  errors->worst_index = index;
}

void test_errors_add(test_errors *errors, const test_problem *problem,
                     const test_reference *reference) {
  test_values output = test_problem_output(problem);
  int64_t parts = output.real ? 1 : 2, reals = parts * output.length * problem->vectors,
          first_bad = reals;
#pragma omp parallel for reduction(min : first_bad) if (reals > 1 << 22)
  for (int64_t i = 0; i < reals; i++)
    if (!isfinite(test_get_real(output.data, problem->single, i)) && i < first_bad) first_bad = i;
  if (first_bad < reals) note_worst(errors, INFINITY, first_bad / parts);
  for (int64_t v = 0; v < problem->vectors; v++) {
    double exact_power = 0;
    for (int64_t i = 0; i < reference->count; i++) {
      int64_t index = v * output.length + reference->indices[i];
      double complex exact = reference->exact[v * reference->count + i];
      double square = power(test_value(output, index) - exact);
      if (square > 0) note_worst(errors, sqrt(square) / reference->input_sum[v], index);
      if (i >= reference->fair) continue;
      errors->error_power += square;
      exact_power += power(exact);
    }
    errors->scale_power += fmax(exact_power, (double)reference->fair * reference->input_power[v]);
  }
  errors->draws += problem->vectors;
}

double test_errors_rms(const test_errors *errors) {
  return errors->error_power == 0 ? 0 : sqrt(errors->error_power / errors->scale_power);
}

// Restated here, so that raising the engine's floors fails the tests.
static double promised_floor(const test_problem *problem) {
  return problem->single ? (double)1e-6F : 1e-13;
}

double test_promised_tolerance(const test_problem *problem) {
  return fmax(problem->tol, promised_floor(problem));
}

int test_expected_status(const test_problem *problem) {
  return problem->tol < promised_floor(problem) ? NUFFT_WARNING_TOLERANCE : NUFFT_OK;
}

bool test_errors_within(const test_errors *errors, const test_problem *problem, bool random_input) {
  double tol = test_promised_tolerance(problem), rms = test_errors_rms(errors);
  if (errors->worst <= 10 * tol && (!random_input || rms <= tol)) return true;
  print_error("INACCURATE %s: rms error %.3g over %lld draws (bound %.3g%s); output %lld is off by "
              "%.3g of sum|input| (bound %.3g)\n",
              test_problem_describe(problem).text, rms, (long long)errors->draws, tol,
              random_input ? "" : ", for random input only", (long long)errors->worst_index,
              errors->worst, 10 * tol);
  return false;
}

bool test_output_is_exact(test_problem *problem) {
  test_reference reference = test_reference_create(problem);
  test_errors errors = {0};
  test_errors_add(&errors, problem, &reference);
  test_reference_destroy(&reference);
  return test_errors_within(&errors, problem, true);
}
