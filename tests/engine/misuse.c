// Mistakes get an error that names their cause, and leave the engine usable.
#include "tests/engine/fixture.h"

#include <math.h>

static void bad_engines_are_refused(void **state) {
  nufft_core_engine *engine = NULL;
  assert_refused(nufft_core_engine_create("gpu", NULL, &engine), NUFFT_ERROR_ARGUMENT, "gpu");
  assert_refused(nufft_core_engine_create("cuda:-1", NULL, &engine), NUFFT_ERROR_ARGUMENT,
                 "cuda:-1");
  assert_refused(nufft_core_engine_create("cuda:999", NULL, &engine), NUFFT_ERROR_DEVICE, "");
  assert_refused(nufft_core_engine_create(NULL, NULL, &engine), NUFFT_ERROR_ARGUMENT, "device");
  assert_refused(nufft_core_engine_create("cpu", NULL, NULL), NUFFT_ERROR_ARGUMENT, "engine");
  nufft_core_limits limits = {.size = sizeof limits, .memory_bytes = -5};
  assert_refused(nufft_core_engine_create("cpu", &limits, &engine), NUFFT_ERROR_ARGUMENT, "-5");
  limits = (nufft_core_limits){0};
  assert_refused(nufft_core_engine_create("cpu", &limits, &engine), NUFFT_ERROR_ARGUMENT, "size");
  assert_null(engine);
  assert_refused(nufft_core_engine_status(*state, NULL), NUFFT_ERROR_ARGUMENT, "status");
  nufft_core_engine_destroy(NULL);
}

static void bad_specs_are_refused(void **state) {
  test_problem p = kind_parameters(1);
  p.vectors = 1;
  p.tol = 1e-3;
  static const char *const words[] = {"size",     "type",    "dim",    "tol",
                                      "modes[1]", "vectors", "modeord"};
  nufft_core_spec sound = test_core_spec(&p), specs[TEST_COUNT(words)];
  for (int i = 0; i < TEST_COUNT(specs); i++) specs[i] = sound;
  specs[0].size = 0;
  specs[1].type = 4;
  specs[2].dim = 4;
  specs[3].tol = NAN;
  specs[4].modes[1] = -1;
  specs[5].vectors = 0;
  specs[6].modeord = 2;
  nufft_core_plan *plan = NULL;
  for (int i = 0; i < TEST_COUNT(specs); i++)
    assert_refused(nufft_core_plan_create(*state, &specs[i], &plan), NUFFT_ERROR_ARGUMENT,
                   words[i]);
  assert_refused(nufft_core_plan_create(*state, NULL, &plan), NUFFT_ERROR_ARGUMENT, "spec");
  assert_refused(nufft_core_plan_create(NULL, &sound, &plan), NUFFT_ERROR_ARGUMENT, "engine");
  assert_null(plan);
  sound.tol = 1e-20;
  assert_refused(nufft_core_plan_create(*state, &sound, &plan), NUFFT_WARNING_TOLERANCE, "floor");
  assert_non_null(plan);
  nufft_core_plan_destroy(plan);
}

static void assert_unusable(test_core_plan *test, int code, const char *word) {
  int64_t bytes = 0;
  nufft_core_report report = {.size = sizeof report};
  assert_refused(test_core_execute(test), code, word);
  assert_refused(nufft_core_plan_execute_adjoint(test->plan, test->arrays.c, test->arrays.f), code,
                 word);
  assert_refused(nufft_core_plan_workspace_size(test->plan, &bytes), code, word);
  assert_refused(nufft_core_plan_report(test->plan, &report), code, word);
}

static void plan_without_points_is_refused(void **state) {
  test_core_plan test = test_core_create(*state, kind_parameters(1), false), bad = test;
  assert_unusable(&test, NUFFT_ERROR_STATE, "points");
  assert_core(test_core_set_points(&test));
  bad.arrays.coordinates[1] = NULL;
  assert_refused(test_core_set_points(&bad), NUFFT_ERROR_ARGUMENT, "y is NULL");
  assert_unusable(&test, NUFFT_ERROR_STATE, "points");

  bad = test;
  bad.plan = NULL;
  assert_unusable(&bad, NUFFT_ERROR_ARGUMENT, "plan");
  assert_refused(test_core_set_points(&bad), NUFFT_ERROR_ARGUMENT, "plan");
  assert_refused(nufft_core_plan_set_stream(NULL, NULL), NUFFT_ERROR_ARGUMENT, "plan");
  assert_refused(nufft_core_plan_set_workspace(NULL, NULL, 0), NUFFT_ERROR_ARGUMENT, "plan");
  nufft_core_plan_destroy(NULL);

  assert_core(test_core_set_points(&test));
  test_core_check(&test);
  test_core_close(&test);
}

static void bad_values_are_refused(void **state) {
  test_core_plan test = test_core_open(*state, kind_parameters(0));
  char *c = test.arrays.c, *f = test.arrays.f;
  assert_refused(nufft_core_plan_execute(test.plan, NULL, f), NUFFT_ERROR_ARGUMENT, "c is NULL");
  assert_refused(nufft_core_plan_execute(test.plan, c, NULL), NUFFT_ERROR_ARGUMENT, "f is NULL");
  assert_refused(nufft_core_plan_execute(test.plan, c, c + 32), NUFFT_ERROR_ARGUMENT, "overlap");
  if (!engine_on_cpu())
    assert_refused(nufft_core_plan_execute(test.plan, c + 8, f), NUFFT_ERROR_ARGUMENT, "aligned");
  test_core_check(&test);
  test_core_close(&test);
}

int run_misuse_tests(void) {
  const struct CMUnitTest misuse[] = {
      ENGINE_TEST(bad_engines_are_refused), ENGINE_TEST(bad_specs_are_refused),
      ENGINE_TEST(plan_without_points_is_refused), ENGINE_TEST(bad_values_are_refused)};
  return cmocka_run_group_tests(misuse, NULL, NULL);
}
