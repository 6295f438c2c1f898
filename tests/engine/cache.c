// The plan cache: its key, its counts and its budget.
#include "tests/engine/fixture.h"

// Runs a transform, and says whether its plan came from the cache.
static bool hits(nufft_core_engine *engine, test_problem parameters) {
  nufft_core_status before = test_core_status(engine);
  test_core_plan test = test_core_open(engine, parameters);
  test_core_check(&test);
  test_core_close(&test);
  nufft_core_status after = test_core_status(engine);
  assert_int_equal(after.cache_hits + after.cache_misses,
                   before.cache_hits + before.cache_misses + 1);
  return after.cache_hits > before.cache_hits;
}

// Plans that differ in their keys but not in their sizes.
static test_problem numbered(int number) {
  test_problem p = kind_parameters(1);
  p.tol = 1e-5 * (1 + 1e-6 * number);
  return p;
}

static void what_belongs_to_the_call_is_not_in_the_key(void **state) {
  for (int kind = 0; kind < KINDS_WITH_MODES; kind++) {
    test_problem p = kind_parameters(kind);
    assert_false(hits(*state, p));
    assert_true(hits(*state, p));
    p.sign = -p.sign;
    assert_true(hits(*state, p));
    p.modeord = !p.modeord;
    assert_true(hits(*state, p));
    p.adjoint = true;
    assert_true(hits(*state, p));
    p.layout = TEST_RADIAL;
    assert_true(hits(*state, p));
    for (p.vectors = 2; p.vectors < 40; p.vectors *= 3) assert_true(hits(*state, p));
  }
  assert_int_equal(test_core_status(*state).cache_plans, KINDS_WITH_MODES);
}

static void each_part_of_the_key_misses(void **state) {
  test_problem variants[7];
  for (int i = 0; i < TEST_COUNT(variants); i++) variants[i] = numbered(0);
  variants[1].type = 2;
  variants[2].dim = 3;
  variants[2].modes[2] = 1;
  variants[3].single = true;
  variants[4].modes[1]--;
  variants[5] = numbered(1);
  variants[6].type = 3;
  for (int i = 0; i < TEST_COUNT(variants); i++) assert_false(hits(*state, variants[i]));
  for (int i = 0; i < TEST_COUNT(variants); i++) assert_true(hits(*state, variants[i]));
  assert_int_equal(test_core_status(*state).cache_evictions, 0);
}

// Replaces the engine by one whose cache holds two numbered plans.
static nufft_core_engine *engine_for_two(void **state) {
  hits(*state, numbered(0));
  return engine_with_limits(state, 0, 2 * test_core_status(*state).cache_bytes);
}

static void least_recently_used_plan_is_evicted(void **state) {
  nufft_core_engine *engine = engine_for_two(state);
  assert_false(hits(engine, numbered(0)));
  assert_false(hits(engine, numbered(1)));
  assert_true(hits(engine, numbered(0)));
  assert_false(hits(engine, numbered(2)));
  assert_true(hits(engine, numbered(0)));
  assert_true(hits(engine, numbered(2)));
  assert_false(hits(engine, numbered(1)));
  nufft_core_status status = test_core_status(engine);
  assert_int_equal(status.cache_evictions, 2);
  assert_int_equal(status.cache_plans, 2);
  assert_int_equal(status.cache_bytes, status.cache_limit);
}

static void plans_in_use_are_not_evicted(void **state) {
  nufft_core_engine *engine = engine_for_two(state);
  test_core_plan held[4];
  for (int i = 0; i < TEST_COUNT(held); i++) held[i] = test_core_open(engine, numbered(i));
  assert_int_equal(test_core_status(engine).cache_evictions, 0);
  for (int i = 10; i < 14; i++) assert_false(hits(engine, numbered(i)));
  for (int i = 0; i < TEST_COUNT(held); i++) {
    assert_true(hits(engine, numbered(i)));
    test_core_check(&held[i]);
  }
  for (int i = 0; i < TEST_COUNT(held); i++) test_core_close(&held[i]);
  assert_int_equal(test_core_status(engine).cache_plans, 2);
}

static void with_no_cache_all_memory_comes_back(void **state) {
  nufft_core_engine *engine = engine_with_limits(state, 0, 1);
  int64_t start = test_core_status(engine).memory_bytes;
  for (int i = 0; i < 2 * KINDS; i++) {
    test_problem p = kind_parameters(i / 2);
    if (p.dim == 1) p.modes[0] = 20011;
    assert_false(hits(engine, p));
    nufft_core_status status = test_core_status(engine);
    assert_int_equal(status.memory_bytes, start);
    assert_int_equal(status.cache_bytes, 0);
  }
}

int run_cache_tests(void) {
  const struct CMUnitTest cache[] = {
      ENGINE_TEST(what_belongs_to_the_call_is_not_in_the_key),
      ENGINE_TEST(each_part_of_the_key_misses), ENGINE_TEST(least_recently_used_plan_is_evicted),
      ENGINE_TEST(plans_in_use_are_not_evicted), ENGINE_TEST(with_no_cache_all_memory_comes_back)};
  return cmocka_run_group_tests(cache, NULL, NULL);
}
