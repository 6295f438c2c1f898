// Ragged batches. Each set is a problem of its own, and is judged as one.
#include "tests/conformance/check.h"
#include "tests/conformance/scaled.h"
#include "tests/support/gpu.h"
#include "tests/support/kinds.h"

#include <math.h>
#include <stdlib.h>

typedef struct batch {
  test_problem all; // has every point, and a vector for each set; only the start of c is used
  test_problem *sets;
  int64_t *offsets;
} batch;

// The sizes repeat until there are `parameters.vectors` sets.
static batch batch_create(test_problem parameters, const int64_t *sizes, int size_count) {
  int64_t count = parameters.vectors;
  batch made = {parameters, test_allocate(count, sizeof *made.sets),
                test_allocate(count + 1, sizeof *made.offsets)};
  parameters.vectors = 1;
  for (int64_t set = 0; set < count; set++) {
    parameters.points = sizes[set % size_count];
    parameters.random.state += 1000;
    made.sets[set] = make_problem(parameters);
    made.offsets[set + 1] = made.offsets[set] + parameters.points;
  }
  made.all.points = made.offsets[count];
  made.all = make_problem(made.all);
  for (int64_t set = 0; set < count; set++)
    for (int axis = 0; axis < parameters.dim; axis++)
      memcpy((char *)made.all.coordinates[axis] + made.offsets[set] * (parameters.single ? 4 : 8),
             made.sets[set].coordinates[axis],
             (size_t)test_problem_coordinate_bytes(&made.sets[set], axis));
  return made;
}

static void batch_destroy(batch *batch) {
  for (int64_t set = 0; set < batch->all.vectors; set++) test_problem_destroy(&batch->sets[set]);
  test_problem_destroy(&batch->all);
  free(batch->sets);
  free(batch->offsets);
}

// With the coordinates on a GPU, so are the offsets.
static int set_points(test_plan plan, const batch *batch) {
  const test_problem *p = &batch->all;
  test_placed arrays = test_placed_create(p, suite.placement & TEST_POINTS_ON_GPU);
  int64_t bytes = (p->vectors + 1) * (int64_t)sizeof *batch->offsets;
  int64_t *resident = arrays.placement ? test_gpu_allocate(bytes) : NULL;
  if (resident) test_gpu_copy(resident, batch->offsets, bytes);
  const int64_t *offsets = resident ? resident : batch->offsets;
  void *const *x = arrays.coordinates;
  int status = p->single ? nufftf_setpts_ragged(plan.singles, p->points, x[0], x[1], x[2], offsets)
                         : nufft_setpts_ragged(plan.doubles, p->points, x[0], x[1], x[2], offsets);
  if (resident) test_gpu_free(resident);
  test_placed_destroy(&arrays);
  return status;
}

static bool open_plan(test_plan *plan, const batch *batch) {
  *plan = (test_plan){0};
  return expect_success(test_makeplan(plan, &batch->all, suite.opts), &batch->all) &&
         expect_success(set_points(*plan, batch), &batch->all);
}

// Copies c and f between each set and the batch.
static void exchange(batch *batch, bool gathering) {
  char *joined[2] = {batch->all.c, batch->all.f};
  for (int64_t set = 0; set < batch->all.vectors; set++) {
    const test_values own[2] = {test_problem_c(&batch->sets[set]),
                                test_problem_f(&batch->sets[set])};
    for (int side = 0; side < 2; side++) {
      memcpy(gathering ? joined[side] : own[side].data, gathering ? own[side].data : joined[side],
             (size_t)own[side].bytes);
      joined[side] += own[side].bytes;
    }
  }
}

static bool execute(test_plan plan, batch *batch) {
  for (int64_t set = 0; set < batch->all.vectors; set++)
    test_problem_clear_output(&batch->sets[set]);
  exchange(batch, true);
  bool ran = expect_success(run_execute(plan, &batch->all), &batch->all);
  exchange(batch, false);
  return ran;
}

// A set of a few points is too small a sample for the first bound, so the sets are pooled.
static void judge(batch *batch, input_kind kind) {
  test_errors errors = {0};
  for (int64_t set = 0; set < batch->all.vectors; set++) {
    test_reference reference = test_reference_create(&batch->sets[set]);
    test_errors_add(&errors, &batch->sets[set], &reference);
    test_reference_destroy(&reference);
  }
  expect(test_errors_within(&errors, &batch->all, kind == RANDOM_INPUT), "that was a ragged batch");
}

// Runs the sets as they are, and then each at a scale of its own.
static void check_direction(test_plan plan, batch *batch, input_kind kind) {
  if (!execute(plan, batch)) return;
  judge(batch, kind);
  int *exponents = test_allocate(batch->all.vectors, sizeof *exponents);
  for (int set = 0; set < batch->all.vectors; set++) {
    exponents[set] = scaled_exponent(&batch->sets[set], 0, set);
    scaled_move(&batch->sets[set], 0, exponents[set]);
  }
  execute(plan, batch);
  for (int set = 0; set < batch->all.vectors; set++)
    scaled_move(&batch->sets[set], 0, -exponents[set]);
  judge(batch, kind);
  free(exponents);
}

// Both directions, from one plan. With ANY_INPUT, all the inputs are equal.
static void check_batch(test_problem parameters, const int64_t *sizes, int size_count,
                        input_kind kind) {
  batch batch = batch_create(parameters, sizes, size_count);
  test_plan plan;
  bool open = open_plan(&plan, &batch);
  for (int adjoint = 0; adjoint < 2 && open; adjoint++) {
    batch.all.adjoint = adjoint;
    for (int64_t set = 0; set < batch.all.vectors; set++) {
      test_problem_set_direction(&batch.sets[set], adjoint);
      if (kind == ANY_INPUT) test_problem_fill(&batch.sets[set], 0.7);
    }
    check_direction(plan, &batch, kind);
  }
  expect(test_destroy(plan) == NUFFT_OK, "destroy failed");
  batch_destroy(&batch);
}

// Every kind with modes, complex and then real.
static test_problem batch_parameters(int number, int64_t sets) {
  test_problem p = kind_parameters(number % KINDS_WITH_MODES + KINDS * (number / KINDS_WITH_MODES));
  p.real = number >= KINDS_WITH_MODES;
  p.vectors = sets;
  p.tol = number / 6 % 3 == 1 ? 1e-4 : 0;
  return p;
}

static void ragged_small_sets(void) {
  static const int64_t sizes[] = {40, 25, 0, 1, 17, 33, 0};
  for (int i = 0; i < 2 * KINDS_WITH_MODES; i++)
    check_batch(batch_parameters(i, TEST_COUNT(sizes)), sizes, TEST_COUNT(sizes), RANDOM_INPUT);
}

// The large sets are sorted, and the others are not.
static void ragged_mixed_sets(void) {
  for (int i = 0; i < 2 * KINDS_WITH_MODES; i += suite.thorough ? 1 : 5) {
    test_problem p = batch_parameters(i, 5);
    int64_t large = many_points(p.dim) / (suite.thorough ? 1 : 8);
    const int64_t sizes[] = {30, large, 0, 7, large / 2};
    check_batch(p, sizes, TEST_COUNT(sizes), RANDOM_INPUT);
  }
}

// A GPU spreads these light curves segment by segment.
static void ragged_many_sets(void) {
  static const int kinds[] = {0, 15, 3, 12};
  for (int i = 0; i < (suite.thorough ? TEST_COUNT(kinds) : 2); i++) {
    const int64_t sizes[] = {60, i == 0 ? 700 : 90, 3, 0, 15};
    test_problem p = batch_parameters(kinds[i], i == 0 ? 40 : 24);
    p.modes[0] = suite.thorough ? 100001 : 5001;
    check_batch(p, sizes, TEST_COUNT(sizes), RANDOM_INPUT);
  }
}

// A CPU's threads share out the middling sets, and then take the largest together.
static void ragged_middling_sets(void) {
  static const int64_t sizes[] = {300, 700, 0, 2, 450, 200, 900, 350, 20000};
  for (int i = 1; i < 2 * KINDS_WITH_MODES; i += 7)
    check_batch(batch_parameters(i, TEST_COUNT(sizes) + 4), sizes, TEST_COUNT(sizes), RANDOM_INPUT);
}

// The grids do not fit in one slice.
static void ragged_slices(void) {
  static const int64_t sizes[] = {20, 9000, 0, 5};
  test_problem p = batch_parameters(1, suite.thorough ? 45 : 7);
  set_modes(&p, (int64_t[3]){500, 400});
  p.tol = 1e-9;
  check_batch(p, sizes, TEST_COUNT(sizes), RANDOM_INPUT);
}

// Equal addends in one cell, more than plain sums allow at the floor.
static void ragged_coincident_points(void) {
  for (int i = 0; i < 2 * KINDS_WITH_MODES; i++) {
    test_problem p = batch_parameters(i, 4);
    const int64_t sizes[] = {p.dim == 1 ? 15000 : 3000, 300, 1};
    p.layout = TEST_COINCIDENT;
    p.tol = 0;
    if (p.type == 1) check_batch(p, sizes, TEST_COUNT(sizes), ANY_INPUT);
  }
}

static void ragged_nothing_there(void) {
  static const int64_t sizes[] = {0};
  for (int i = 0; i < KINDS_WITH_MODES; i++)
    check_batch(batch_parameters(i, 3), sizes, 1, ANY_INPUT);
}

// After each refusal the plan has no points. It then takes ragged and plain ones in turn.
static void ragged_refusals(void) {
  static const int64_t sizes[] = {10, 20, 30};
  static const struct {
    int index;
    int64_t value;
  } faults[] = {{0, 1}, {1, -1}, {2, 9}, {2, 61}, {3, 59}, {3, 61}};
  for (int kind = 1; kind < KINDS_OF_ONE_TYPE; kind += 2) {
    batch batch = batch_create(batch_parameters(kind, 3), sizes, TEST_COUNT(sizes));
    test_problem *all = &batch.all;
    test_plan plan;
    if (open_plan(&plan, &batch)) {
      for (int i = 0; i < TEST_COUNT(faults); i++) {
        int64_t *offset = &batch.offsets[faults[i].index], right = *offset;
        *offset = faults[i].value;
        expect_error(set_points(plan, &batch), NUFFT_ERROR_ARGUMENT, "offsets", all);
        expect_error(run_execute(plan, all), NUFFT_ERROR_STATE, "points", all);
        *offset = right;
      }
      double right = test_get_real(all->coordinates[0], all->single, 42);
      test_set_real(all->coordinates[0], all->single, 42, NAN);
      expect_error(set_points(plan, &batch), NUFFT_ERROR_POINT, "x[42]", all);
      test_set_real(all->coordinates[0], all->single, 42, right);
      if (expect_success(run_setpts(plan, all), all)) check_execute(plan, all, RANDOM_INPUT);
      if (expect_success(set_points(plan, &batch), all))
        check_direction(plan, &batch, RANDOM_INPUT);
    }
    test_destroy(plan);
    all->type = 3;
    plan = (test_plan){0};
    if (expect_success(test_makeplan(&plan, all, suite.opts), all))
      expect_error(set_points(plan, &batch), NUFFT_ERROR_ARGUMENT, "type", all);
    test_destroy(plan);
    batch_destroy(&batch);
  }
}

const suite_test ragged_tests[] = {SUITE_TEST(ragged_small_sets, SMALL),
                                   SUITE_TEST(ragged_mixed_sets, STANDARD),
                                   SUITE_TEST(ragged_many_sets, SMALL),
                                   SUITE_TEST(ragged_middling_sets, STANDARD),
                                   SUITE_TEST(ragged_slices, STANDARD),
                                   SUITE_TEST(ragged_coincident_points, SMALL),
                                   SUITE_TEST(ragged_nothing_there, STANDARD),
                                   SUITE_TEST(ragged_refusals, STANDARD),
                                   {0}};
