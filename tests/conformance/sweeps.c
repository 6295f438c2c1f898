// Every type, dimension, precision and tolerance decade, on small problems of many shapes.
#include "tests/conformance/check.h"
#include "tests/support/kinds.h"

static void every_decade(test_layout layout) {
  for (int kind = 0; kind < KINDS; kind++) {
    test_problem p = kind_parameters(kind + KINDS * (int)layout);
    p.layout = layout;
    p.points = 1000;
    check_case_down_to_floor(p, 1);
  }
}

static void decades_uniform(void) { every_decade(TEST_UNIFORM); }
static void decades_clustered(void) { every_decade(TEST_CLUSTERED); }
static void decades_radial(void) { every_decade(TEST_RADIAL); }

static void signs_and_mode_orders(void) {
  static const int signs[] = {-7, 0, 1};
  for (int i = 0; i < 6 * KINDS; i++) {
    test_problem p = kind_parameters(i);
    p.sign = signs[i / KINDS % 3];
    p.modeord = i / KINDS / 3;
    p.points = p.targets = 100;
    p.modes[0] += i / KINDS % 2;
    check_case(p);
  }
}

// Each shape, whose dimension is its number of entries, as types 1 to `types` in both precisions.
static void check_shapes(const int64_t (*shapes)[3], int count, int types, double step) {
  for (int i = 0; i < count; i++)
    for (int kind = 0; kind < 2 * types; kind++) {
      test_problem p = kind_parameters(i + 3 * kind);
      p.type = 1 + kind / 2;
      p.single = kind % 2;
      p.dim = shapes[i][2] ? 3 : shapes[i][1] ? 2 : 1;
      set_modes(&p, shapes[i]);
      p.points = p.targets = 150;
      check_case_down_to_floor(p, step);
    }
}

static void tiny_axes(void) {
  static const int64_t shapes[][3] = {{1},       {2},       {3},       {5},       {1, 1},
                                      {2, 1},    {1, 3},    {3, 2},    {1, 1, 1}, {2, 2, 2},
                                      {3, 3, 3}, {1, 2, 3}, {3, 1, 2}, {2, 3, 1}};
  check_shapes(shapes, TEST_COUNT(shapes), 3, 4);
}

static void thin_slabs(void) {
  static const int64_t shapes[][3] = {{257, 1},    {1, 256},    {2, 131},    {190, 3},
                                      {41, 37, 1}, {40, 2, 33}, {3, 31, 48}, {1, 1, 211},
                                      {2, 97, 1},  {127, 3, 2}};
  check_shapes(shapes, TEST_COUNT(shapes), 3, 4);
}

static void long_axes(void) {
  static const int64_t shapes[][3] = {{20011},       {20011, 3},    {4, 20011},
                                      {20011, 2, 1}, {1, 20011, 3}, {2, 1, 20011}};
  // However thin its other axes, a type 3 grid is a few kernels thick: GiB in 3D at the floor.
  check_shapes(shapes, 3, 3, 4);
  check_shapes(shapes + 3, 3, 2, 4);
  test_problem p = make_problem((test_problem){
      .type = 3, .dim = 3, .single = true, .modes = {1, 20011, 1}, .points = 150, .targets = 150});
  check_both_ways(&p, (decades){2, 2, 1});
  test_problem_destroy(&p);
}

static void stacks(void) {
  for (int i = 0; i < 2 * KINDS; i++) {
    test_problem p = kind_parameters(i);
    p.vectors = i < KINDS ? 2 : 7;
    p.layout = i < KINDS ? TEST_UNIFORM : TEST_CLUSTERED;
    check_case_down_to_floor(p, 4);
  }
}

static void random_shapes(void) {
  static const int64_t longest[3] = {5000, 150, 32};
  test_random random = {suite.seed};
  for (int i = 0; i < suite.random_cases; i++) {
    test_problem p = kind_parameters((int)test_random_integer(&random, 0, 4 * KINDS - 1));
    for (int axis = 0; axis < p.dim; axis++)
      p.modes[axis] = test_random_size(&random, longest[p.dim - 1]);
    p.points = test_random_size(&random, p.type == 3 || !suite.thorough ? 20000 : 200000);
    p.targets = test_random_size(&random, 20000);
    p.vectors = test_random_size(&random, 4);
    p.layout = (test_layout)test_random_integer(&random, TEST_UNIFORM, TEST_CORNERS);
    p.random.state = test_random_bits(&random);
    p = make_problem(p);
    double digits = test_random_real(&random, 1, down_to_floor(&p, 1).last);
    check_both_ways(&p, (decades){digits, digits, 1});
    test_problem_destroy(&p);
  }
}

const suite_test sweep_tests[] = {
    SUITE_TEST(decades_uniform, STANDARD), SUITE_TEST(decades_clustered, STANDARD),
    SUITE_TEST(decades_radial, STANDARD),  SUITE_TEST(signs_and_mode_orders, STANDARD),
    SUITE_TEST(tiny_axes, STANDARD),       SUITE_TEST(thin_slabs, STANDARD),
    SUITE_TEST(long_axes, STANDARD),       SUITE_TEST(stacks, STANDARD),
    SUITE_TEST(random_shapes, STANDARD),   {0}};
