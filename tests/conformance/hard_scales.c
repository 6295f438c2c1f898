// Values at both ends of the floating-point range, in stacks whose vectors differ in scale.
#include "tests/conformance/check.h"
#include "tests/conformance/scaled.h"
#include "tests/support/kinds.h"

#include <stdlib.h>

// Executes again with vector v at level `first` + v, and brings the result back to its ordinary
// size.
static void execute_scaled(test_plan plan, test_problem *p, int first) {
  int exponents[SCALED_LEVELS] = {0};
  for (int v = 0; v < p->vectors; v++) {
    exponents[v] = scaled_exponent(p, v, first + v);
    scaled_move(p, v, exponents[v]);
  }
  test_problem_clear_output(p);
  expect_success(run_execute(plan, p), p);
  for (int v = 0; v < p->vectors; v++) scaled_move(p, v, -exponents[v]);
}

static void check_scaled(test_problem *p, int first, input_kind kind) {
  test_plan plan;
  if (expect_success(run_open(&plan, p), p) && expect_success(run_execute(plan, p), p)) {
    execute_scaled(plan, p, first);
    expect(check_output(p, kind), "that was with the first vector at scale level %d", first);
  }
  test_destroy(plan);
}

// Both directions: as a stack of all the levels, and as one vector at each end of the range.
static void check_range(test_problem parameters, void (*shape)(test_problem *p), input_kind kind) {
  if (suite.real && parameters.type == 3) return;
  for (int run = 0; run < 6; run++) {
    parameters.adjoint = run % 2;
    parameters.vectors = run < 4 ? 1 : SCALED_LEVELS;
    test_problem p = make_problem(parameters);
    if (shape) shape(&p);
    check_scaled(&p, run / 2, kind);
    test_problem_destroy(&p);
  }
}

static void scale_of_random_values(void) {
  for (int i = 0; i < 2 * KINDS; i++) {
    test_problem p = kind_parameters(i);
    p.points = p.targets = 100;
    p.tol = i < KINDS ? 0 : 1e-3;
    check_range(p, NULL, RANDOM_INPUT);
  }
}

static void scale_of_real_data(void) {
  for (int i = 0; i < KINDS_WITH_MODES; i++) {
    test_problem p = kind_parameters(i);
    p.real = true;
    p.tol = 1e-5;
    check_range(p, NULL, RANDOM_INPUT);
  }
}

// Leaves one value in each vector: the last, which among modes is on the band's edge, or one that
// is nowhere in particular.
static void leave_one_value(test_problem *p) {
  test_values input = test_problem_input(p);
  p->modeord = 0;
  test_problem_fill(p, 0);
  for (int64_t v = 0; v < p->vectors; v++) {
    int64_t index = v % 2 ? test_random_integer(&p->random, 0, input.length - 1) : input.length - 1;
    test_set_value(input, v * input.length + index, 1.3);
  }
}

static void scale_of_one_value(void) {
  for (int i = 0; i < KINDS; i++) {
    test_problem p = kind_parameters(i);
    p.tol = 1e-3;
    check_range(p, leave_one_value, ANY_INPUT);
  }
}

// Long vectors are searched in parts, and meet a GPU's other kernels: the first two shapes
// have an axis that is split into two FFT passes.
static void scale_of_long_vectors(void) {
  static const int64_t modes[][3] = {{140000}, {20, 7001}, {52, 50, 54}};
  for (int i = 0; i < (suite.thorough ? KINDS_WITH_MODES : 4); i++) {
    test_problem p = kind_parameters(i);
    set_modes(&p, modes[p.dim - 1]);
    p.points = p.dim < 3 ? many_points(p.dim) : 300;
    if (suite.thorough && p.single && p.dim == 2) p.points = 1100003;
    p.tol = 1e-4;
    if (suite.thorough && p.points < 1000000) check_range(p, NULL, RANDOM_INPUT);
    if (suite.thorough || p.dim == 1) check_range(p, leave_one_value, ANY_INPUT);
  }
}

// An axis too long even for two FFT passes, which a GPU leaves to cuFFT.
static void large_axis_at_the_ends_of_the_range(void) {
  for (int type = 1; type <= 2; type++) {
    test_problem p = make_problem((test_problem){
        .type = type, .dim = 1, .single = true, .tol = 1e-3, .modes = {50000001}, .points = 50});
    check_scaled(&p, type - 1, RANDOM_INPUT);
    test_problem_destroy(&p);
  }
}

static void cancel_halfway(test_problem *p) {
  test_values input = test_problem_input(p);
  for (int64_t i = 0; i < input.length * p->vectors; i++)
    test_set_value(input, i, i % input.length <= input.length / 2 ? 1 : -1);
}

// Partial sums are a hundred times the result.
static void scale_of_cancelling_sums(void) {
  for (int i = 0; i < KINDS; i++) {
    test_problem p = kind_parameters(i);
    p.layout = TEST_COINCIDENT;
    p.points = p.targets = 201;
    p.tol = 1e-5;
    check_range(p, cancel_halfway, ANY_INPUT);
  }
}

// This mode has no exact sum, so the result at the ordinary scale stands in for it.
static void scale_of_spread_only(void) {
  nufft_opts opts = suite.opts;
  opts.spread_only = NUFFT_SPREAD_AS_FINUFFT;
  for (int i = 0; i < KINDS_WITH_MODES && !suite.real; i++) {
    test_problem p = kind_parameters(i);
    set_modes(&p, (int64_t[3]){25, 14, 15});
    p.vectors = SCALED_LEVELS;
    p.tol = 1e-4;
    p = make_problem(p);
    test_values output = test_problem_output(&p);
    void *ordinary = test_allocate(output.bytes, 1);
    test_plan plan = {0};
    if (expect_success(test_makeplan(&plan, &p, opts), &p) &&
        expect_success(run_setpts(plan, &p), &p) && expect_success(run_execute(plan, &p), &p)) {
      memcpy(ordinary, output.data, (size_t)output.bytes);
      execute_scaled(plan, &p, 0);
      p.tol = 0; // only rounding may differ
      check_agreement(&p, ordinary);
    }
    test_destroy(plan);
    free(ordinary);
    test_problem_destroy(&p);
  }
}

const suite_test hard_scale_tests[] = {SUITE_TEST(scale_of_random_values, STANDARD),
                                       SUITE_TEST(scale_of_real_data, STANDARD),
                                       SUITE_TEST(scale_of_one_value, SMALL),
                                       SUITE_TEST(scale_of_spread_only, SMALL),
                                       SUITE_TEST(scale_of_long_vectors, STANDARD),
                                       SUITE_TEST(scale_of_cancelling_sums, STANDARD),
                                       SUITE_TEST(large_axis_at_the_ends_of_the_range, LARGE),
                                       {0}};
