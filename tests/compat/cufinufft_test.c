// libcufinufft.so, as cuFINUFFT 2.5.
#include "tests/compat/dropin.h"

#include <complex.h>
#include <math.h>
#include <string.h>

enum { SORT = 3, SUBPROBLEM_SIZE = 10, KERNEL_METHOD = 11, SPREAD_ONLY = 12, MODE_ORDER = 18 };

static void mode_order_counts_and_tuning_does_not(void **state) {
  (void)state;
  options opts = default_options();
  const options expected = {{[SORT] = 1, [SUBPROBLEM_SIZE] = 1024, [KERNEL_METHOD] = 1}};
  assert_memory_equal(&opts, &expected, SPREAD_ONLY * sizeof(int));
  assert_int_equal(opts.words[MODE_ORDER], 0);

  const double upsampling = 1.25;
  memcpy(opts.words, &upsampling, sizeof upsampling);
  for (int word = 2; word < SPREAD_ONLY; word++) opts.words[word] = 3;
  test_problem p = make_problem(1, 2, false, 1);
  p.modeord = opts.words[MODE_ORDER] = 1;
  assert_both_ways_exact(&p, &opts);
  test_problem_destroy(&p);
}

static void errors_have_cufinuffts_codes_and_our_messages(void **state) {
  (void)state;
  test_problem sound = make_problem(1, 2, false, 1), p;
#define ASSERT_FAILS_WITH(change, code, words)                                                     \
  p = sound;                                                                                       \
  change;                                                                                          \
  assert_fails(&p, NULL, code, words)
  ASSERT_FAILS_WITH(p.vectors = 0, 9, " is 0");
  ASSERT_FAILS_WITH(p.type = 4, 10, "type is 4");
  ASSERT_FAILS_WITH(p.dim = 4, 12, "dim is 4");
  ASSERT_FAILS_WITH(p.modes[1] = -1, 14, "modes[1] is -1");
  ASSERT_FAILS_WITH(p.modes[1] = 0, 14, "modes[1] is 0");
  ASSERT_FAILS_WITH(p.modes[0] = p.modes[1] = 1 << 16, 14, "4294967296 modes");
  ASSERT_FAILS_WITH(p.points = (int64_t)1 << 31, 14, "2147483648");
  ASSERT_FAILS_WITH(p.points = -1, 20, " is -1");
  ASSERT_FAILS_WITH(p.tol = NAN, 21, "tol is nan");
  ASSERT_FAILS_WITH(p.c = NULL, 21, "NULL");

  options opts = default_options();
  memcpy(opts.words, &(double){0.5}, sizeof(double));
  assert_fails(&sound, &opts, 8, "upsampfac is 0.5");
  opts.words[KERNEL_METHOD] = 0;
  assert_fails(&sound, &opts, 7, "upsampfac is 0.5");
  test_set_real(sound.coordinates[0], false, 123, NAN);
  assert_fails(&sound, NULL, 21, "123");

  assert_int_equal(setpts(&sound, NULL), 16);
  assert_int_equal(execute(&sound, NULL), 16);
  assert_int_equal(destroy(&sound, NULL), 16);
  test_problem_destroy(&sound);
}

static void below_the_floor_it_warns_once_and_succeeds(void **state) {
  (void)state;
  test_problem p = make_problem(2, 1, true, 1);
  p.tol = 1e-8;
  assert_int_equal(capture(planned, &p, NULL), 0);
  assert_non_null(strstr(printed, "warning: tol is 1e-08"));
  assert_true(test_output_is_exact(&p));
  assert_int_equal(capture(one_shot, &p, NULL), 0);
  assert_string_equal(printed, "");
  test_problem_destroy(&p);
}

// The kernel's weight for a cell, summed over the grid's periods.
static double weight(double x, int64_t cell, int64_t cells, int width, double beta) {
  double sum = 0, place = remainder(x, 2 * M_PI) / (2 * M_PI) + 0.5;
  for (int period = -width; period <= width; period++) {
    double z = 2 * ((place + period) * (double)cells - (double)cell) / width;
    if (fabs(z) < 1) sum += exp(beta * (sqrt(1 - z * z) - 1));
  }
  return sum;
}

static void assert_spread(const test_problem *p, int width, double beta) {
  int64_t cells = 1;
  for (int axis = 0; axis < p->dim; axis++) cells *= p->modes[axis];
  int64_t outputs = p->type == 1 ? cells : p->points, inputs = cells * p->points / outputs;
  double error = 0, size = 0;
  for (int64_t i = 0; i < p->vectors * outputs; i++) {
    double complex exact = 0;
    for (int64_t j = 0; j < inputs; j++) {
      int64_t cell = p->type == 1 ? i % outputs : j, point = p->type == 1 ? j : i % outputs;
      double complex term =
          test_get(p->type == 1 ? p->c : p->f, p->single, i / outputs * inputs + j);
      for (int axis = 0; axis < p->dim && term != 0; cell /= p->modes[axis++])
        term *= weight(test_get_real(p->coordinates[axis], p->single, point), cell % p->modes[axis],
                       p->modes[axis], width, beta);
      exact += term;
    }
    error = hypot(error, cabs(test_get(p->type == 1 ? p->f : p->c, p->single, i) - exact));
    size = hypot(size, cabs(exact));
  }
  if (!(error <= p->tol * size))
    fail_msg("type %d in %dD at width %d is off by %g", p->type, p->dim, width, error / size);
}

// The widths and shapes are those that cuFINUFFT 2.5 has for these settings.
static void spread_only_mode_has_the_exponential_kernel(void **state) {
  (void)state;
  static const struct {
    bool single;
    int width;
    double beta, tol, upsampfac;
  } kernels[] = {{true, 7, 16.1, 1e-6, 0},         {true, 6, 13.8, 1e-5, 2},
                 {true, 8, 16.2525060, 1e-6, 1.5}, {false, 4, 9.52, 1e-3, 2},
                 {false, 2, 4.4, 0.1, 2},          {false, 13, 29.9, 1e-12, 2}};
  static const int64_t grids[][3] = {{64, 16, 2}, {21, 7, 3}};
  for (int i = 0; i < 6 * 12; i++) {
    __auto_type kernel = kernels[i / 12];
    const int64_t *grid = grids[i / 6 % 2];
    test_problem p = {.type = 1 + i % 2,
                      .dim = 1 + i / 2 % 3,
                      .single = kernel.single,
                      .tol = kernel.tol,
                      .modes = {grid[0], grid[1], grid[2]},
                      .points = 40,
                      .vectors = 2,
                      .random = {7}};
    test_problem_create(&p);
    options opts = default_options();
    opts.words[SPREAD_ONLY] = opts.words[MODE_ORDER] = 1;
    memcpy(opts.words, &kernel.upsampfac, sizeof kernel.upsampfac);
    assert_int_equal(planned(&p, &opts), 0);
    assert_spread(&p, kernel.width, kernel.beta);
    test_problem_destroy(&p);
  }
}

int main(void) {
  if (!load_dropin("cufinufft", "2.5")) return 1;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(all_36_one_shots_and_their_plans_are_exact),
      cmocka_unit_test(a_plan_outlives_a_restart_of_the_daemon),
      cmocka_unit_test(spread_only_mode_has_the_exponential_kernel),
      cmocka_unit_test(mode_order_counts_and_tuning_does_not),
      cmocka_unit_test(errors_have_cufinuffts_codes_and_our_messages),
      cmocka_unit_test(below_the_floor_it_warns_once_and_succeeds)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
