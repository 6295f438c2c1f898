// When a solve stops, and whether its report is true.
#include "tests/solver/fixture.h"

// A f, rounded so that it is exact in single precision.
static double complex *signal_of(problem *p, const double complex *f) {
  const dense *a = &p->a;
  double complex *c = allocate(p, 16 * a->points, false);
  for (int64_t j = 0; j < a->points; j++) {
    for (int64_t k = 0; k < a->columns; k++) c[j] += a->matrix[j * a->columns + k] * f[k];
    c[j] = (float complex)c[j];
  }
  return c;
}

// Takes all but `left` of the part that A can fit out of c, by Gram and Schmidt's method.
static void remove_fit(problem *p, double left, double complex *c) {
  int64_t points = p->a.points, modes = p->a.columns;
  double complex *basis = allocate(p, 16 * points * modes, false);
  for (double complex *column = basis; column < basis + points * modes; column += points) {
    for (int64_t j = 0; j < points; j++)
      column[j] = p->a.matrix[j * modes + (column - basis) / points];
    double complex product = 0;
    for (const double complex *other = basis; other <= column; other += points) {
      product = 0;
      for (int64_t j = 0; j < points; j++) product += conj(other[j]) * column[j];
      for (int64_t j = 0; j < points && other < column; j++) column[j] -= product * other[j];
    }
    double complex part = 0;
    for (int64_t j = 0; j < points; j++) part += conj(column[j] /= sqrt(creal(product))) * c[j];
    for (int64_t j = 0; j < points; j++) c[j] -= (1 - left) * part * column[j];
  }
  for (int64_t j = 0; j < points; j++) c[j] = (float complex)c[j];
}

static problem line_problem(int number, int64_t modes, int64_t points, double reach) {
  return (problem){.a = {.dim = 1, .sign = -1, .modes = {modes, 1, 1}, .points = points},
                   .single = number % 2,
                   .vectors = 1,
                   .tol = number % 2 ? 1e-4F : 1e-7,
                   .reach = reach,
                   .random = {(uint64_t)number}};
}

// Gaps between the points make the solution far larger than the right side. So do data that the
// modes can hardly fit. Either way, the recurrence's residual falls far below the true one.
static void only_a_true_residual_converges(void **state) {
  (void)state;
  int converged = 0, stalled = 0, count = 120;
  for (int number = 0; number < count; number++) {
    problem p = line_problem(number, 12 + number % 23, 40 + 3 * number, 2.3 + 0.007 * number);
    open_problem(&p, 2, &route);
    double complex *c = draw(&p, 2 * p.a.points, -1, 1);
    if (number % 3) remove_fit(&p, pow(10, -(number % 5)), c);
    nufft_solve_opts opts = default_opts();
    opts.iterations = 400;
    solved found = solve(&p, opts, c);
    double residual = true_residual(&p, &opts, c, found.f);
    assert_int_equal(found.status, found.report.converged ? NUFFT_OK : NUFFT_WARNING_TOLERANCE);
    assert_within(&p, "the true residual", residual,
                  found.report.converged ? 10 * p.tol : 2 * found.report.residual);
    converged += found.report.converged;
    stalled += !found.report.converged && strstr(nufft_last_error(), "ill-conditioned");
    close_problem(&p);
  }
  if (converged < count / 10 || stalled < count / 10)
    fail_msg("%d solves converged and %d stalled, but both should be common", converged, stalled);
}

static void a_well_conditioned_solve_reaches_the_tolerance(void **state) {
  (void)state;
  for (int number = 0; number < 12; number++) {
    problem p = line_problem(number, 20 + number, 700, M_PI);
    open_problem(&p, 2, &route);
    double complex *c = signal_of(&p, draw(&p, 2 * p.a.columns, -1, 1));
    nufft_solve_opts opts = default_opts();
    opts.rtol = p.tol;
    solved found = solve(&p, opts, c);
    assert_ok(found.status);
    assert_within(&p, "the true residual", true_residual(&p, &opts, c, found.f), p.tol);
    close_problem(&p);
  }
}

// With few points the matrix is singular, and the steps after convergence would leave its range.
static void rtol_0_takes_every_iteration(void **state) {
  (void)state;
  for (int number = 0; number < 24; number++) {
    static const int64_t points[] = {600, 1, 9, 25};
    problem p = line_problem(number, 40 + number, points[number / 2 % 4], M_PI);
    open_problem(&p, 2, &route);
    // It is in the range of A^H, and so is the solution of least norm.
    double complex *exact = allocate(&p, 16 * p.a.columns, false);
    dense_add_adjoint(&p.a, NULL, NULL, draw(&p, 2 * p.a.points, -1, 1), exact);
    double complex *c = signal_of(&p, exact);
    nufft_solve_opts opts = default_opts();
    solved stopped = solve(&p, opts, c);
    opts.rtol = 0;
    opts.iterations = 150;
    solved fixed = solve(&p, opts, c);
    assert_ok(fixed.status);
    assert_int_equal(fixed.report.iterations, 150);
    assert_within(&p, "the true residual", true_residual(&p, &opts, c, fixed.f),
                  fmax(10 * p.tol, stopped.report.residual));
    assert_within(&p, "the solution", distance(fixed.f, exact, 2 * p.a.columns),
                  10 * p.tol + distance(stopped.f, exact, 2 * p.a.columns));

    opts.iterations = 2;
    fixed = solve(&p, opts, allocate(&p, 16 * p.a.points, false));
    assert_ok(fixed.status);
    assert_true(fixed.report.iterations == 2 && fixed.report.residual == 0 && fixed.f[0] == 0);
    assert_ok(CALL(&p, setpts, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL));
    assert_int_equal(solve(&p, opts, c).report.iterations, 2);
    close_problem(&p);
  }
}

int run_convergence_tests(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_a_true_residual_converges),
      cmocka_unit_test(a_well_conditioned_solve_reaches_the_tolerance),
      cmocka_unit_test(rtol_0_takes_every_iteration)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
