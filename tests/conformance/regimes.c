// The planner and the GPU's kernels change method with the size of a problem. These tests put each
// method to work, in both directions, and judge a sample of the outputs.
#include "tests/conformance/check.h"
#include "tests/support/kinds.h"

// A kernel widens by a cell for each 0.6 decade or more, so half decades meet every width.
static const double every_width = 0.5;

typedef struct regime {
  int64_t modes[3][3]; // for each dimension
  int64_t points[3];   // for each dimension; 0: many
  int64_t vectors;
  test_layout layout;
  bool type_3;
} regime;

// Every dimension and precision. A plan runs both ways, so types 1 and 2 take turns.
static void check_regime(const regime *shape, double step) {
  for (int kind = 0; kind < KINDS_OF_ONE_TYPE; kind++) {
    test_problem p = kind_parameters(kind);
    p.type = shape->type_3 ? 3 : 1 + (kind + (int)shape->layout) % 2;
    set_modes(&p, shape->modes[p.dim - 1]);
    p.points = shape->points[p.dim - 1] ? shape->points[p.dim - 1] : many_points(p.dim);
    p.targets = p.points + 17;
    p.vectors = shape->vectors;
    p.layout = shape->layout;
    check_case_down_to_floor(p, step);
  }
}

// A CPU has no time for every width at these sizes.
static double affordable(double step) { return suite.thorough ? step : 4 * step; }

static void kernels_few_points(void) {
  check_regime(&(regime){{{100}, {20, 17}, {9, 8, 10}}, .points = {333, 333, 150}}, 4);
}

static void kernels_many_points(void) {
  check_regime(&(regime){{{500}, {40, 33}, {12, 10, 14}}, .layout = TEST_UNIFORM}, 4);
}

static void kernels_other(void) {
  check_regime(&(regime){{{20011}, {5, 5003}, {6, 5, 4}}, .points = {100, 100, 100}, .vectors = 3},
               100);
  check_regime(
      &(regime){{{50}, {9, 8}, {4, 3, 5}}, .points = {100, 100, 100}, .vectors = 2, .type_3 = true},
      100);
  // A box this wide makes single precision run in double.
  if (suite.thorough)
    check_case((test_problem){
        .type = 3, .dim = 3, .single = true, .modes = {70, 60, 64}, .points = 100, .targets = 100});
}

static void regime_few_points(void) {
  check_regime(&(regime){{{3000}, {70, 45}, {20, 17, 24}}, .points = {20011, 3001, 251}},
               affordable(every_width));
}

static void check_layout(test_layout layout, double step) {
  check_regime(&(regime){{{30000}, {200, 151}, {33, 40, 27}}, .layout = layout}, affordable(step));
}

static void regime_uniform(void) { check_layout(TEST_UNIFORM, every_width); }
static void regime_clustered(void) { check_layout(TEST_CLUSTERED, every_width); }
static void regime_radial(void) { check_layout(TEST_RADIAL, 1); }

static void regime_dense(void) {
  check_regime(&(regime){{{64}, {16, 13}, {8, 5, 6}},
                         .points = {300007, 300007, suite.thorough ? 300007 : 50021}},
               affordable(every_width));
}

static void regime_thin(void) {
  check_regime(&(regime){{{2}, {1, 900}, {150, 2, 1}}, .layout = TEST_UNIFORM}, affordable(2));
  check_regime(&(regime){{{1}, {900, 3}, {1, 3, 150}}, .layout = TEST_UNIFORM}, affordable(2));
}

static void regime_sparse(void) {
  check_regime(&(regime){{{400000}, {700, 601}, {80, 72, 75}}, .layout = TEST_UNIFORM},
               suite.thorough ? every_width : 100);
  if (suite.thorough)
    check_regime(&(regime){{{400000}, {700, 601}, {80, 72, 75}}, .points = {500, 500, 500}}, 2);
}

static void check_partitioned(double step) {
  int64_t points = suite.thorough ? PARTITIONED_POINTS : 150001;
  regime shape = {{{2000}, {64, 50}, {16, 12, 14}}, .points = {points, points, points}};
  check_regime(&shape, step);
}

static void kernels_partitioned(void) { check_partitioned(100); }

// Too many to count in one launch, and with more keys than a partition takes.
static void kernels_radix_sorted(void) {
  for (int single = 0; single < 2 && suite.thorough; single++)
    check_case((test_problem){.type = 1 + single,
                              .dim = 3,
                              .single = single,
                              .modes = {250, 250, 250},
                              .points = 400009,
                              .tol = 1e-5});
}

// Each axis in turn is too long for one FFT pass of a GPU.
static void kernels_split_axes(void) {
  check_regime(&(regime){{{20011}, {17001, 130}, {3, 7001, 4}}, .points = {100, 100, 100}}, 100);
  check_regime(
      &(regime){{{9001}, {37, 7777}, {5, 2, 9001}}, .points = {100, 100, 100}, .vectors = 2}, 100);
}

static void regime_partitioned(void) {
  if (suite.thorough) check_partitioned(2);
  // A GPU's two directions take these points in different orders.
  for (int kind = 0; kind < KINDS_WITH_MODES && suite.thorough; kind++) {
    static const int64_t modes[2][3] = {{30000}, {200, 180}};
    test_problem dense = kind_parameters(kind);
    if (dense.dim == 3) continue;
    set_modes(&dense, modes[dense.dim - 1]);
    dense.points = 2 * PARTITIONED_POINTS;
    dense.vectors = dense.dim == 1 ? 1 : dense.single ? 5 : 3;
    check_case_down_to_floor(dense, dense.single ? 3 : 9);
  }
  // On a large grid, a GPU gathers these results, by ranks that it makes in several rounds.
  int64_t points = suite.thorough ? 9000011 : 150001;
  test_problem p = {
      .type = 2, .dim = 2, .single = true, .modes = {1500, 1400}, .points = points, .tol = 1e-4};
  check_case(p);
  // Along a track, it scatters them.
  p.layout = TEST_RADIAL;
  check_case(p);
}

static void regime_stacks(void) {
  check_regime(&(regime){{{3000}, {70, 45}, {20, 17, 12}}, .vectors = 5}, suite.thorough ? 2 : 100);
}

// The grids of this stack do not fit in one slice, and the last slice is short.
static void regime_stack_slices(void) {
  for (int kind = 0; kind < (suite.thorough ? 3 : 1); kind++) {
    static const int64_t modes[3][3] = {{200000}, {500, 400}, {64, 60, 50}};
    test_problem p = kind_parameters(kind);
    set_modes(&p, modes[kind]);
    p.points = kind == 1 ? 20011 : 60;
    p.vectors = 37;
    check_case(p);
  }
}

// With a vector for each multiprocessor, a GPU takes a 1D grid of this length in one pass.
static void regime_stack_of_long_ffts(void) {
  for (int number = 0; number < (suite.thorough ? 12 : 1); number++) {
    test_problem p = kind_parameters(3 * number % KINDS_WITH_MODES);
    p.modes[0] = (suite.real ? 2 : 1) * (7001 + 450 * number);
    p.points = 4000;
    p.vectors = 150;
    check_case_down_to_floor(p, 3);
  }
}

static void regime_type_3(void) {
  regime shape = {{{20000}, {120, 90}, {20, 16, 24}}, .type_3 = true};
  if (!suite.thorough) shape.points[0] = shape.points[1] = shape.points[2] = 10007;
  check_regime(&shape, affordable(1));
  // Boxes this wide make single precision run in double.
  for (int dim = 1; dim <= 3; dim++) {
    static const int64_t boxes[3][3] = {{2000000}, {1100, 900}, {70, 60, 64}};
    test_problem p = {.type = 3,
                      .dim = dim,
                      .single = true,
                      .tol = 1e-6,
                      .points = 30011,
                      .targets = 20011,
                      .vectors = 3};
    set_modes(&p, boxes[dim - 1]);
    check_case(p);
  }
}

// Each axis in turn has a length from 2 to past what the engine's own FFT takes.
static void regime_fft_lengths(void) {
  int number = 0;
  for (int64_t length = 2; length < (suite.thorough ? 12000 : 3000); length += 1 + length / 5) {
    test_problem p = kind_parameters(number % KINDS_WITH_MODES);
    p.modes[0] = p.modes[1] = p.modes[2] = 3;
    p.modes[number++ / 3 % p.dim] = length;
    p.points = 60;
    check_case_down_to_floor(p, 5);
  }
}

const suite_test regime_tests[] = {SUITE_TEST(kernels_few_points, SMALL),
                                   SUITE_TEST(kernels_many_points, SMALL),
                                   SUITE_TEST(kernels_partitioned, SMALL),
                                   SUITE_TEST(kernels_radix_sorted, SMALL),
                                   SUITE_TEST(kernels_split_axes, SMALL),
                                   SUITE_TEST(kernels_other, SMALL),
                                   SUITE_TEST(regime_few_points, STANDARD),
                                   SUITE_TEST(regime_uniform, STANDARD),
                                   SUITE_TEST(regime_clustered, STANDARD),
                                   SUITE_TEST(regime_radial, STANDARD),
                                   SUITE_TEST(regime_dense, STANDARD),
                                   SUITE_TEST(regime_thin, STANDARD),
                                   SUITE_TEST(regime_sparse, STANDARD),
                                   SUITE_TEST(regime_partitioned, STANDARD),
                                   SUITE_TEST(regime_stacks, STANDARD),
                                   SUITE_TEST(regime_stack_slices, STANDARD),
                                   SUITE_TEST(regime_stack_of_long_ffts, STANDARD),
                                   SUITE_TEST(regime_type_3, STANDARD),
                                   SUITE_TEST(regime_fft_lengths, STANDARD),
                                   {0}};
