// The least-squares calls of <nufft.h>, against dense matrices.
//
// usage: solver_test cpu|cuda:N embedded|daemon|gpu-arrays
#include "tests/solver/fixture.h"
#include "tests/support/daemon.h"
#include "tests/support/gpu.h"

#include <stdlib.h>

static const char *device;
static bool direct_sums;

static void check_normal(problem *p, const double *weights, bool in_place) {
  int64_t modes = p->a.columns, reals = 2 * modes * p->vectors;
  double complex *f = draw(p, reals, -1, 1), *exact = allocate(p, 8 * reals, false);
  for (int64_t v = 0; v < p->vectors; v++)
    dense_add_normal(&p->a, weights, NULL, f + v * modes, exact + v * modes);
  void *input = place(p, f, reals), *output = in_place ? input : blank(p, reals);
  assert_ok(CALL(p, normal, input, output));
  assert_within(p, "normal", distance(fetch(p, output, reals), exact, reals), 2 * p->tol);
}

static void normal_follows_the_weights(void **state) {
  (void)state;
  for (int number = 0; number < CASES; number++) {
    problem p = numbered(number, 2);
    open_problem(&p, 2, &route);
    check_normal(&p, NULL, false);
    double *weights = draw(&p, p.a.points, 0, 2);
    assert_ok(CALL(&p, set_weights, place(&p, weights, p.a.points)));
    assert_says(CALL(&p, set_weights, place(&p, draw(&p, p.a.points, -2, -2), p.a.points)),
                NUFFT_ERROR_ARGUMENT, "weights[0] is -2");
    check_normal(&p, weights, true);
    assert_ok(CALL(&p, set_weights, NULL));
    check_normal(&p, NULL, false);
    close_problem(&p);
  }
}

// The embedding's FFTs change with their length. These are too long for a matrix.
static void normal_matches_the_transforms(void **state) {
  (void)state;
  for (int64_t length = 8, number = 0; length < (strcmp(device, "cpu") ? 9000 : 900);
       length += 1 + length / 6, number++) {
    problem p = {.a = {.dim = 1 + (int)(number % 3), .sign = 1, .modes = {length, 1, 1}},
                 .single = number % 2,
                 .vectors = 2};
    // A GPU keeps its largest radices for large grids.
    if (p.a.dim > 1) p.a.modes[1] = gpu_arrays && p.a.dim == 2 ? 3 + 150000 / length : 3;
    if (p.a.dim > 2) p.a.modes[2] = 2;
    p.a.points = 12 * length * p.a.modes[1] * p.a.modes[2];
    open_plan(&p, 2, &route);
    int64_t reals = p.a.points / 6 * p.vectors;
    void *f = place(&p, draw(&p, reals, -1, 1), reals), *c = blank(&p, 12 * reals);
    void *got = blank(&p, reals), *exact = blank(&p, reals);
    assert_ok(CALL(&p, normal, f, got));
    assert_ok(CALL(&p, execute, c, f));
    assert_ok(CALL(&p, execute_adjoint, c, exact));
    assert_within(&p, "normal", distance(fetch(&p, got, reals), fetch(&p, exact, reals), reals),
                  4 * p.tol);
    close_problem(&p);
  }
}

// Each image must meet its own normal equations, although their scales differ by far.
static nufft_solve_report check_solve(problem *p, int coils, bool weighted) {
  int64_t modes = p->a.columns, points = p->a.points, group = coils ? coils : 1;
  int64_t images = p->vectors / group;
  double complex *c = draw(p, 2 * points * p->vectors, -1, 1);
  for (int64_t i = 0; i < points * group; i++) c[i] *= 0x1p-60;
  nufft_solve_opts opts = default_opts();
  opts.coils = coils;
  opts.maps = coils ? draw(p, 2 * modes * coils, -1, 1) : NULL;
  opts.weights = weighted ? draw(p, points, 0, 2) : NULL;
  opts.tikhonov = 100;
  solved found = solve(p, opts, c);
  nufft_solve_report report = found.report;
  assert_ok(found.status);
  assert_true(report.converged && report.iterations > 2 && report.residual <= 10 * p->tol);

  double worst = 0;
  for (int64_t image = 0; image < images; image++) {
    double residual = true_residual(p, &opts, c + image * group * points, found.f + image * modes);
    assert_within(p, "solve", residual, fmin(report.residual + 3 * p->tol, 10 * p->tol));
    worst = fmax(worst, residual);
  }
  assert_within(p, "the reported residual", report.residual - worst, 3 * p->tol);
  return report;
}

static void solves_meet_the_normal_equations(void **state) {
  (void)state;
  for (int number = 0; number < CASES; number++) {
    problem p = numbered(number, number % 5 ? 4 : 10);
    open_problem(&p, 2, &route);
    check_solve(&p, 2, true);
    nufft_solve_report report = check_solve(&p, 0, false);
    if (!direct_sums) assert_int_equal(report.toeplitz, number < EMBEDDED_CASES);
    close_problem(&p);
  }
}

// With so little memory, a slice holds a few vectors, and ends in the middle of an image's coils.
static void coils_span_slices(void **state) {
  (void)state;
  test_daemon daemon;
  assert_true(test_daemon_start(&daemon, device, (const char *[]){"--memory", "1M", NULL}));
  nufft_opts opts = route;
  opts.server = daemon.endpoint;
  for (int number = 0; number < 2; number++) {
    problem p = {.a = {.dim = 2, .sign = -1, .modes = {30, 24, 1}, .points = number ? 20 : 250},
                 .vectors = number ? 26 : 22};
    open_problem(&p, 2, &opts);
    check_solve(&p, p.vectors / 2, true);
    close_problem(&p);
  }
  assert_true(test_daemon_stop(&daemon));
}

// They rest on the transforms of single corner modes, whose bound is that for any input.
static void density_weights_are_those_of_the_matrix(void **state) {
  (void)state;
  for (int number = 0; number < CASES; number++) {
    problem p = numbered(number, 3);
    p.a.points /= 3;
    open_problem(&p, 1 + number % 2, &route);
    double *exact = allocate(&p, 8 * p.a.points, false);
    dense_density(&p.a, 3, exact);
    void *weights = blank(&p, p.a.points);
    assert_ok(CALL(&p, density_weights, 3, weights));
    assert_within(&p, "density", distance(fetch(&p, weights, p.a.points), exact, p.a.points),
                  10 * p.tol);
    close_problem(&p);
  }
}

static void refusals_name_their_causes(void **state) {
  (void)state;
  problem p = numbered(1, 3);
  open_problem(&p, 2, &route);
  int64_t points = p.a.points, modes = p.a.columns;
  double *values = draw(&p, 6 * points, 0, 1);
  void *c = place(&p, values, 6 * points), *f = blank(&p, 6 * modes);
  values[17] = INFINITY;
  void *bad = place(&p, values, 6 * points);
  const struct {
    nufft_solve_opts opts;
    int status;
    const char *words;
  } cases[] = {
      {{.iterations = 1}, NUFFT_WARNING_TOLERANCE, "did not converge: after 1 iteration the"},
      {{.iterations = 0}, NUFFT_ERROR_ARGUMENT, "iterations is 0"},
      {{.iterations = 10001}, NUFFT_ERROR_ARGUMENT, "must be from 1 to 10000"},
      {{.iterations = 1, .weights = bad}, NUFFT_ERROR_ARGUMENT, "weights[17] is inf"},
      {{.iterations = 1, .maps = bad, .coils = 3}, NUFFT_ERROR_ARGUMENT, "maps[8] is inf"},
      {{.iterations = 1, .maps = c, .coils = 2}, NUFFT_ERROR_SIZE, "maps has 2 coils, but the 3"},
      {{.iterations = 1, .maps = c}, NUFFT_ERROR_ARGUMENT, "coils is 0"},
      {{.iterations = 1, .coils = 3}, NUFFT_ERROR_ARGUMENT, "maps is NULL"},
      {{.iterations = 1, .coils = -1}, NUFFT_ERROR_ARGUMENT, "coils is -1"},
      {{.iterations = 1, .tikhonov = -1}, NUFFT_ERROR_ARGUMENT, "tikhonov is -1"},
      {{.iterations = 1, .rtol = NAN}, NUFFT_ERROR_ARGUMENT, "rtol is nan"},
      {{.iterations = 1, .rtol = 1e-11}, NUFFT_ERROR_ARGUMENT, "at least the plan's tolerance"},
  };
  for (int i = 0; i < TEST_COUNT(cases); i++) {
    nufft_solve_opts opts = cases[i].opts;
    opts.size = sizeof opts;
    assert_says(nufft_solve(p.plan, c, f, &opts, NULL), cases[i].status, cases[i].words);
  }
  assert_says(nufft_solve(p.plan, bad, f, NULL, NULL), NUFFT_ERROR_ARGUMENT, "c[8] is inf");
  assert_says(nufft_solve(p.plan, c, f, NULL, &(nufft_solve_report){0}), NUFFT_ERROR_ARGUMENT,
              "report.size is 0");
  assert_says(nufft_solve(NULL, c, f, NULL, NULL), NUFFT_ERROR_ARGUMENT, "plan is NULL");
  assert_says(nufft_normal(p.plan, f, NULL), NUFFT_ERROR_ARGUMENT, "g is NULL");
  close_problem(&p);
}

int main(int count, char **arguments) {
  device = count > 1 ? arguments[1] : "cpu";
  const char *way = count > 2 ? arguments[2] : "embedded";
  bool on_gpu = strcmp(device, "cpu") != 0;
  if (on_gpu && !test_gpu_select(device)) return TEST_SKIPPED;
  gpu_arrays = strcmp(way, "gpu-arrays") == 0;
  // A GPU would sum most of these directly. One route lets it.
  direct_sums = on_gpu && strcmp(way, "embedded") == 0;
  if (!direct_sums) setenv("NUFFT_DIRECT_SUMS", "off", 1);
  setenv("NUFFT_DEVICE", device, 1);
  nufft_default_opts(&route);
  route.server = "embedded";

  static test_daemon daemon;
  if (strcmp(way, "daemon") == 0) {
    if (!test_daemon_start(&daemon, device, NULL)) return 1;
    route.server = daemon.endpoint;
  } else {
    cmocka_set_skip_filter("coils_span_slices");
  }
  const struct CMUnitTest tests[] = {cmocka_unit_test(normal_follows_the_weights),
                                     cmocka_unit_test(normal_matches_the_transforms),
                                     cmocka_unit_test(solves_meet_the_normal_equations),
                                     cmocka_unit_test(density_weights_are_those_of_the_matrix),
                                     cmocka_unit_test(refusals_name_their_causes),
                                     cmocka_unit_test(coils_span_slices)};
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  failed += run_convergence_tests() + run_scale_tests();
  if (daemon.pid && !test_daemon_stop(&daemon)) failed++;
  return failed > 0;
}
