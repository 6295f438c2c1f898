// Strengths, coefficients and tolerances that bring out rounding, overflow and leaks.
#include "tests/conformance/check.h"
#include "tests/support/kinds.h"

#include <math.h>

// Whether the vector's output holds a NaN. Its input and output then become zeros, which agree.
static bool take_nan(test_problem *p, int64_t vector) {
  test_values input = test_problem_input(p), output = test_problem_output(p);
  bool found = false;
  for (int64_t i = vector * output.length; i < (vector + 1) * output.length; i++) {
    found = found || isnan(cabs(test_value(output, i)));
    test_set_value(output, i, 0);
  }
  for (int64_t i = 0; i < input.length; i++) test_set_value(input, vector * input.length + i, 0);
  return found;
}

static void nan_strengths(void) {
  for (int i = 0; i < KINDS + KINDS_WITH_MODES; i++) {
    test_problem p = kind_parameters(i);
    p.vectors = 3;
    p.tol = 1e-4;
    if (i >= KINDS) p.points = suite.thorough ? many_points(p.dim) : 5000;
    p = make_problem(p);
    test_values input = test_problem_input(&p), output = test_problem_output(&p);
    test_set_value(input, input.length + 5, NAN);
    memset(output.data, 0, (size_t)output.bytes);
    test_plan plan;
    if (expect_success(run_open(&plan, &p), &p) && expect_success(run_execute(plan, &p), &p)) {
      expect(take_nan(&p, 1), "%s: the NaN was lost", test_problem_describe(&p).text);
      check_output(&p, RANDOM_INPUT);
      test_problem_draw(&p);
      check_execute(plan, &p, RANDOM_INPUT);
    }
    test_destroy(plan);
    test_problem_destroy(&p);
  }
}

static void single_precision_long(void) {
  test_problem p = make_problem(
      (test_problem){.type = 1, .dim = 1, .single = true, .modes = {1 << 18}, .points = 10000});
  check_both_ways(&p, (decades){5, 6, 1});
  test_problem_destroy(&p);
}

static void tighter_is_not_worse(void) {
  test_problem p = make_problem(
      (test_problem){.type = 1, .dim = 3, .single = true, .modes = {32, 32, 32}, .points = 10000});
  for (p.type = 1; p.type <= 2; p.type++) {
    test_problem_draw(&p);
    check_both_ways(&p, (decades){1, 7, 1});
  }
  test_problem_destroy(&p);
}

static void wide_kernels(void) {
  for (int type = 1; type <= 3; type++) {
    test_problem p = make_problem((test_problem){
        .type = type, .dim = 3, .modes = {16, 16, 16}, .points = 256, .targets = 256});
    check_both_ways(&p, (decades){1, 14, 1});
    test_problem_destroy(&p);
  }
}

// Runs the problem with its input scaled, and returns the rms error.
static double error_at_scale(test_problem parameters, double scale) {
  test_problem p = make_problem(parameters);
  test_values input = test_problem_input(&p);
  for (int64_t i = 0; i < input.length; i++) test_set_value(input, i, scale * test_value(input, i));
  test_reference reference = test_reference_create(&p);
  test_errors errors = {0};
  if (expect_success(run_once(&p), &p)) {
    test_errors_add(&errors, &p, &reference);
    expect(test_errors_within(&errors, &p, true), "that was with the input scaled by %g", scale);
  }
  test_reference_destroy(&reference);
  test_problem_destroy(&p);
  return test_errors_rms(&errors);
}

static void extreme_scale(void) {
  const double scales[] = {1e-20, 1e20};
  for (int i = 0; i < KINDS + (suite.thorough ? KINDS_WITH_MODES : 0); i++) {
    test_problem p = kind_parameters(i);
    if (!p.single) continue;
    p.tol = 1e-6;
    if (i >= KINDS) p.points = many_points(p.dim);
    double plain = error_at_scale(p, 1);
    for (int k = 0; k < TEST_COUNT(scales); k++) {
      // The rounding errors are another draw, so they are not the same to the digit.
      double scaled = error_at_scale(p, scales[k]);
      expect(scaled <= 2 * plain, "%s: the error is %.3g, but %.3g with the input scaled by %g",
             test_problem_describe(&p).text, plain, scaled, scales[k]);
    }
  }
}

// Few points favour a coarse grid, where the corner's deconvolution amplifies rounding most.
static void corner_mode(void) {
  static const int64_t counts[] = {100, 10000, 70001};
  for (int i = 0; i < 2 * TEST_COUNT(counts); i++) {
    int64_t size = i < 2 ? 48 : 32;
    test_problem p = make_problem((test_problem){.type = 2,
                                                 .dim = 3,
                                                 .single = i % 2,
                                                 .modes = {size, size, size},
                                                 .points = counts[i / 2]});
    test_problem_fill(&p, 0);
    test_set(p.f, p.single, p.real ? size / 2 : 0, 1);
    check_sweep(&p, down_to_floor(&p, suite.thorough || p.single ? 1 : 4), ANY_INPUT);
    test_problem_destroy(&p);
  }
}

static void coherent_input(void) {
  for (int i = 0; i < 2 * KINDS; i++) {
    test_problem p = kind_parameters(i);
    p.layout = i < KINDS ? TEST_COINCIDENT : TEST_CLUSTERED;
    // One place, and then clumps.
    p.points = !suite.thorough ? 10000 : i < KINDS ? 45000 >> 3 * (p.dim - 1) : 200000;
    p.targets = 32;
    p = make_problem(p);
    test_problem_fill(&p, 1);
    check_sweep(&p, down_to_floor(&p, 4), ANY_INPUT);
    test_problem_destroy(&p);
  }
}

const suite_test hard_value_tests[] = {
    SUITE_TEST(nan_strengths, STANDARD),        SUITE_TEST(single_precision_long, STANDARD),
    SUITE_TEST(tighter_is_not_worse, STANDARD), SUITE_TEST(wide_kernels, STANDARD),
    SUITE_TEST(extreme_scale, STANDARD),        SUITE_TEST(corner_mode, STANDARD),
    SUITE_TEST(coherent_input, STANDARD),       {0}};
