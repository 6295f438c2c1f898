// Sizes of zero, odd stacks, and counts that overflow 32 bits.
#include "tests/conformance/check.h"
#include "tests/support/kinds.h"

#include <stdlib.h>

// With no input the any-input bound is 0, so only exact zeros pass.
static void nothing_there(void) {
  for (int i = 0; i < 3 * KINDS; i++) {
    test_problem p = kind_parameters(i);
    int round = i / KINDS;
    p.vectors = 2;
    if (round != 1) p.points = 0;
    if (round != 0) p.targets = p.modes[i / 6 % p.dim] = 0;
    check_case(p);
    p = make_problem(p);
    if (expect_success(run_one_shot(&p, true), &p)) check_output(&p, ANY_INPUT);

    test_problem bare = p; // an empty array need not exist
    if (p.points == 0)
      bare.c = bare.coordinates[0] = bare.coordinates[1] = bare.coordinates[2] = NULL;
    if (round != 0) bare.f = bare.coordinates[3] = bare.coordinates[4] = bare.coordinates[5] = NULL;
    expect_success(run_one_shot(&bare, true), &bare);
    test_problem_destroy(&p);
  }
}

static void *vector_of(test_values values, const test_problem *p, int64_t vector) {
  return (char *)values.data + vector * (values.bytes / p->vectors);
}

static void check_vectors_alone(const test_problem *stack) {
  test_problem alone = *stack;
  alone.vectors = 1;
  test_problem twin = test_problem_create_twin(&alone, false);
  test_values input = test_problem_input(&twin);
  test_plan plan;
  bool agree = expect_success(run_open(&plan, &twin), &twin);
  for (int64_t v = 0; v < stack->vectors && agree; v++) {
    memcpy(input.data, vector_of(test_problem_input(stack), stack, v), (size_t)input.bytes);
    agree = expect_success(run_execute(plan, &twin), &twin) &&
            expect(check_agreement(&twin, vector_of(test_problem_output(stack), stack, v)),
                   "that was vector %lld of %lld", (long long)v, (long long)stack->vectors);
  }
  test_destroy(plan);
  test_problem_destroy_twin(&twin);
}

static void odd_stacks(void) {
  static const int64_t heights[] = {1, 9, 33, 1200};
  for (int i = 0; i < KINDS * TEST_COUNT(heights); i++) {
    test_problem p = kind_parameters(i);
    p.vectors = heights[i / KINDS];
    if (p.vectors > 100 && p.dim + p.type != 4) continue; // one dimension for each type
    p.points = p.targets = 100;
    p.tol = p.single ? 1e-4 : 1e-7;
    p = make_problem(p);
    if (check_problem(&p, RANDOM_INPUT)) check_vectors_alone(&p);
    test_problem_destroy(&p);
  }
}

// The arrays are far shorter than declared, so these must be refused before any is read.
static void counts_past_every_limit(void) {
  for (int kind = 0; kind < KINDS; kind++) {
    test_problem p = make_problem(kind_parameters(kind)), huge = p;
    test_placed arrays = test_placed_create(&p, suite.placement);
    huge.points = 10000000000000000;
    expect_error(test_one_shot(&huge, &arrays, false, suite.opts), NUFFT_ERROR_SIZE,
                 "10000000000000000", &huge);
    huge.points = huge.vectors = INT32_MAX;
    expect_error(test_one_shot(&huge, &arrays, true, suite.opts), NUFFT_ERROR_SIZE, "limit", &huge);
    huge = p;
    huge.targets = huge.modes[0] = huge.modes[1] = huge.modes[2] = (int64_t)1 << 32;
    expect_error(test_one_shot(&huge, &arrays, false, suite.opts), NUFFT_ERROR_SIZE, "4294967296",
                 &huge);
    test_placed_destroy(&arrays);
    check_problem(&p, RANDOM_INPUT);
    test_problem_destroy(&p);
  }
}

static void need_memory(int host_gib, int engine_gib) {
  nufft_status status = {.size = sizeof status};
  assert_int_equal(nufft_get_status(&suite.opts, &status), NUFFT_OK);
  if (!suite.gpu) host_gib += engine_gib;
  if (test_proc_bytes("/proc/meminfo", "MemAvailable") >> 30 < host_gib ||
      status.memory_limit >> 30 < engine_gib)
    suite_skip("needs %d GiB of free host memory and an engine with %d GiB\n", host_gib,
               engine_gib);
}

static void large_single_precision(void) {
  need_memory(2, 8);
  test_problem p = make_problem((test_problem){
      .type = 1, .dim = 1, .single = true, .tol = 1e-5, .modes = {100000000}, .points = 1});
  test_set_real(p.coordinates[0], true, 0, 3);
  if (expect_success(run_one_shot(&p, false), &p)) check_output(&p, RANDOM_INPUT);
  test_problem_destroy(&p);
}

// A job this large may be refused for its size. True if it ran.
static bool ran_or_was_refused(int status, const test_problem *p) {
  if (status != NUFFT_ERROR_MEMORY && status != NUFFT_ERROR_SIZE) return expect_success(status, p);
  print_message("refused: %s\n", nufft_last_error());
  expect_error(status, status, "iB", p);
  return false;
}

// Only the first and last vectors are not zero, so the host need not hold the others.
static void large_stack(void) {
  need_memory(suite.daemon ? 20 : 2, 24);
  test_problem ends = make_problem((test_problem){.type = 1,
                                                  .dim = 1,
                                                  .single = true,
                                                  .tol = 1e-3,
                                                  .modes = {64},
                                                  .points = 1 << 20,
                                                  .vectors = 2});
  test_problem p = ends;
  p.vectors = 2049;
  p.c = test_allocate(test_problem_c(&p).bytes, 1);
  p.f = test_allocate(test_problem_f(&p).bytes, 1);
  test_problem_clear_output(&p);
  float complex *c = p.c, *f = p.f, *ends_c = ends.c, *ends_f = ends.f;
  int64_t last = p.vectors - 1, modes = p.modes[0];
  memcpy(c, ends_c, (size_t)p.points * sizeof *c);
  memcpy(c + last * p.points, ends_c + p.points, (size_t)p.points * sizeof *c);
  if (ran_or_was_refused(run_one_shot(&p, true), &p)) {
    memcpy(ends_f, f, (size_t)modes * sizeof *f);
    memcpy(ends_f + modes, f + last * modes, (size_t)modes * sizeof *f);
    check_output(&ends, RANDOM_INPUT);
    int64_t wrong = 0;
    for (int64_t i = modes; i < last * modes; i++) wrong += f[i] != 0;
    expect(wrong == 0, "%lld outputs of the zero vectors are not zero", (long long)wrong);
  }
  test_problem_destroy_twin(&p);
  test_problem_destroy(&ends);
}

static void large_grid(void) {
  need_memory(suite.daemon ? 20 : 10, 48);
  test_problem p = make_problem((test_problem){
      .type = 1, .dim = 3, .single = true, .tol = 1e-2, .modes = {1024, 1024, 1024}, .points = 50});
  if (ran_or_was_refused(run_one_shot(&p, false), &p)) check_output(&p, RANDOM_INPUT);
  test_problem_destroy(&p);
}

const suite_test hard_size_tests[] = {SUITE_TEST(nothing_there, STANDARD),
                                      SUITE_TEST(odd_stacks, STANDARD),
                                      SUITE_TEST(counts_past_every_limit, STANDARD),
                                      SUITE_TEST(large_single_precision, LARGE),
                                      SUITE_TEST(large_stack, LARGE),
                                      SUITE_TEST(large_grid, LARGE),
                                      {0}};
