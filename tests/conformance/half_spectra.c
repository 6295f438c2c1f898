// Real data, in every configuration. --real takes it through most of the other tests too.
#include "tests/conformance/check.h"
#include "tests/support/kinds.h"

#include <math.h>

// Even and odd lengths differ in the last entry's multiplicity.
static void half_spectra(void) {
  static const int64_t firsts[] = {1, 2, 15, 16};
  for (int i = 0; i < KINDS_WITH_MODES * TEST_COUNT(firsts); i++) {
    test_problem p = kind_parameters(i % KINDS_WITH_MODES + KINDS * (i / KINDS_WITH_MODES));
    p.real = true;
    p.modes[0] = firsts[i / KINDS_WITH_MODES];
    p.vectors = 1 + i % 5 / 3;
    check_case_down_to_floor(p, 4);
  }
}

// Equal addends let rounding build up fastest.
static void half_spectrum_of_coincident_points(void) {
  for (int kind = 0; kind < KINDS_OF_ONE_TYPE; kind++) {
    test_problem p = kind_parameters(kind);
    p.real = true;
    p.layout = TEST_COINCIDENT;
    p.points = suite.thorough ? PARTITIONED_POINTS : many_points(p.dim);
    p.vectors = 2;
    p = make_problem(p);
    test_problem_fill(&p, 0.7);
    check_problem(&p, ANY_INPUT);
    test_problem_destroy(&p);
  }
}

// Half a spectrum still has a mode on the band's edge, which is then a larger share of its entries.
// A point on a cell's boundary errs most there, and the worst tolerances lie in narrow ranges.
static void short_half_spectra_keep_the_tolerance(void) {
  for (int modes = 10; modes <= 16; modes += 2) {
    test_problem p = make_problem(
        (test_problem){.type = 1, .dim = 1, .real = true, .modes = {modes}, .points = 1});
    test_set_real(p.coordinates[0], false, 0, M_PI);
    check_sweep(&p, (decades){3, 6, 0.005}, RANDOM_INPUT);
    test_problem_destroy(&p);
  }
}

static void half_spectra_of_nothing(void) {
  for (int i = 0; i < 2 * KINDS_WITH_MODES; i++) {
    test_problem p = kind_parameters(i % KINDS_WITH_MODES);
    p.real = true;
    *(i < KINDS_WITH_MODES ? &p.points : &p.modes[0]) = 0;
    p = make_problem(p);
    check_problem(&p, ANY_INPUT);
    test_problem_destroy(&p);
  }
}

static void half_spectra_need_modes(void) {
  test_problem p = {.type = 3, .dim = 1, .real = true, .tol = 1e-6, .vectors = 1, .modes = {32}};
  test_plan plan = {0};
  nufft_opts opts = suite.opts;
  expect_error(test_makeplan(&plan, &p, opts), NUFFT_ERROR_ARGUMENT, "real data", &p);
  p.type = 2;
  opts.spread_only = NUFFT_SPREAD_AS_FINUFFT;
  expect_error(test_makeplan(&plan, &p, opts), NUFFT_ERROR_ARGUMENT, "spread-only", &p);
  if (expect_success(run_open(&plan, &p), &p))
    expect_error(nufft_set_weights(plan.doubles, NULL), NUFFT_ERROR_ARGUMENT, "real data", &p);
  test_destroy(plan);
}

const suite_test half_spectrum_tests[] = {
    SUITE_TEST(half_spectra, SMALL),
    SUITE_TEST(half_spectrum_of_coincident_points, STANDARD),
    SUITE_TEST(short_half_spectra_keep_the_tolerance, STANDARD),
    SUITE_TEST(half_spectra_of_nothing, STANDARD),
    SUITE_TEST(half_spectra_need_modes, STANDARD),
    {0}};
