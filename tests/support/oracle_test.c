// Checks the oracle against a plain sum in __float128, and that the measures can fail.
#include "tests/support/accuracy.h"
#include "tests/support/testing.h"

#include <math.h>

// Reduces in 113 bits, where the product of two doubles is exact.
static long double reduce(double a, double b) {
  const __float128 turn = 2 * ((__float128)M_PI + 1.2246467991473532e-16 - 2.9947698097183397e-33);
  __float128 phase = (__float128)a * b;
  return (long double)(phase - turn * (int64_t)(phase / turn));
}

static long double phase(const test_problem *p, int64_t point, int64_t index) {
  long double sum = 0;
  int64_t rest = index;
  for (int axis = 0; axis < p->dim; rest /= p->modes[axis++]) {
    int64_t size = p->modes[axis], at = rest % size;
    int64_t mode = !p->modeord ? at - size / 2 : at <= (size - 1) / 2 ? at : at - size;
    double frequency =
        p->type == 3 ? test_get_real(p->coordinates[3 + axis], p->single, index) : (double)mode;
    sum += reduce(frequency, test_get_real(p->coordinates[axis], p->single, point));
  }
  return p->adjoint == (p->sign >= 0) ? -sum : sum;
}

static void plain_sum(test_problem *p) {
  test_values in = test_problem_input(p), out = test_problem_output(p);
  for (int64_t v = 0; v < p->vectors; v++)
    for (int64_t o = 0; o < out.length; o++) {
      long double complex sum = 0;
      for (int64_t i = 0; i < in.length; i++)
        sum += test_get(in.data, p->single, v * in.length + i) *
               cexpl(I * (test_problem_writes_c(p) ? phase(p, o, i) : phase(p, i, o)));
      test_set(out.data, p->single, v * out.length + o, (double complex)sum);
    }
}

static void oracle_matches_a_plain_sum(void **state) {
  (void)state;
  static const int64_t shapes[3][3] = {{17000}, {33, 18}, {17, 1, 20}};
  for (int i = 0; i < 18; i++) {
    const int64_t *modes = shapes[i % 3];
    test_problem p = {.dim = 1 + i % 3,
                      .type = 1 + i / 3 % 3,
                      .adjoint = i >= 9,
                      .sign = i % 2 ? 1 : -1,
                      .modeord = i / 2 % 2,
                      .points = 35,
                      .targets = 40,
                      .modes = {modes[0], modes[1], modes[2]},
                      .vectors = 2,
                      .random = {i}};
    test_problem_create(&p);
    for (int64_t point = 0; point < p.points; point++) ((double *)p.coordinates[0])[point] *= 1e6;
    plain_sum(&p);
    test_reference reference = test_reference_create(&p);
    test_errors errors = {0};
    test_errors_add(&errors, &p, &reference);
    if (!(test_errors_rms(&errors) < 3e-15))
      fail_msg("%s: off by %g", test_problem_describe(&p).text, test_errors_rms(&errors));
    test_reference_destroy(&reference);
    test_problem_destroy(&p);
  }
}

static void measures_reject_wrong_output(void **state) {
  (void)state;
  test_problem p = {.type = 1, .dim = 1, .tol = 1e-6, .modes = {5000}, .points = 4};
  test_problem_create(&p);
  double complex *f = p.f;
  plain_sum(&p);
  assert_true(test_output_is_exact(&p));
  f[0] += 1e-4; // too little for the first measure, too much for the second
  assert_false(test_output_is_exact(&p));
  plain_sum(&p);
  for (int i = 0; i < 5000; i++) f[i] *= 1 + 2e-6; // the other way round
  assert_false(test_output_is_exact(&p));
  plain_sum(&p);
  f[1234] = NAN;
  assert_false(test_output_is_exact(&p));
  test_problem_destroy(&p);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(oracle_matches_a_plain_sum),
                                     cmocka_unit_test(measures_reject_wrong_output)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
