#include "tests/conformance/scaled.h"

#include <float.h>
#include <math.h>

static int64_t reals_in(test_values values) { return values.length * (values.real ? 1 : 2); }

static double largest(test_values values, int64_t vector) {
  double most = 0;
  for (int64_t i = vector * reals_in(values); i < (vector + 1) * reals_in(values); i++)
    most = fmax(most, fabs(test_get_real(values.data, values.single, i)));
  return most;
}

int scaled_exponent(const test_problem *problem, int64_t vector, int level) {
  double input = largest(test_problem_input(problem), vector);
  double output = largest(test_problem_output(problem), vector);
  if (input == 0) return 0;
  int highest = (problem->single ? FLT_MAX_EXP : DBL_MAX_EXP) - 1;
  int lowest = (problem->single ? FLT_MIN_EXP : DBL_MIN_EXP) - 1;
  // The engine changes its own scaling at this power.
  int threshold = problem->single ? -32 : -400;
  const int powers[SCALED_LEVELS] = {highest, lowest, 0, threshold, lowest + 7, threshold - 1};
  int power = powers[level % SCALED_LEVELS];
  // The result may be off by its tolerance, and must still fit.
  return power - ilogb(power == highest ? fmax(input, 1.01 * output) : input);
}

void scaled_move(test_problem *problem, int64_t vector, int exponent) {
  const test_values arrays[] = {test_problem_c(problem), test_problem_f(problem)};
  for (int side = 0; side < 2; side++) {
    test_values values = arrays[side];
    for (int64_t i = vector * reals_in(values); i < (vector + 1) * reals_in(values); i++)
      test_set_real(values.data, values.single, i,
                    ldexp(test_get_real(values.data, values.single, i), exponent));
  }
}
