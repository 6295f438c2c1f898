// What only the engine's plans offer: sizes, lent workspaces, reports and a memory limit.
#include "tests/grid/check.h"
#include "tests/support/gpu.h"

#include <stdlib.h>

#define assert_core(call) assert_status(call, NUFFT_OK, nufft_core_last_error())

static nufft_core_status status_now(void) {
  nufft_core_status status = {.size = sizeof status};
  assert_core(nufft_core_engine_status(route.engine, &status));
  return status;
}

// Gives the test an engine of its own, with this memory limit, until `restore_engine`.
static void replace_engine(void **state, int64_t memory_bytes) {
  nufft_core_status shared = status_now();
  nufft_core_limits limits = {.size = sizeof limits, .memory_bytes = memory_bytes};
  *state = route.engine;
  assert_core(nufft_core_engine_create(shared.device, &limits, &route.engine));
}

static int restore_engine(void **state) {
  nufft_core_engine_destroy(route.engine);
  route.engine = *state;
  return 0;
}

static void copy(void *to, const void *from, int64_t bytes) {
  if (route.on_gpu)
    test_gpu_copy(to, from, bytes);
  else
    memcpy(to, from, bytes);
}

// The array, the workspace and a guard lie in one allocation.
static void check_lent_workspace(nufft_grid_spec spec) {
  enum { GUARD_BYTES = 4096 };
  spec.size = sizeof spec;
  nufft_core_plan *plan = NULL;
  int64_t input_bytes = 0, output_bytes = 0, needed = 0;
  assert_core(nufft_core_plan_create_grid(
      route.engine, &spec, NUFFT_CORE_IN_PLACE | NUFFT_CORE_CALLER_WORKSPACE, &plan));
  assert_core(nufft_core_plan_data_size(plan, &input_bytes, &output_bytes));
  assert_core(nufft_core_plan_workspace_size(plan, &needed));
  grid_array input = array_describe(&spec, false), output = array_describe(&spec, true);
  assert_int_equal(input_bytes, array_span(&input));
  assert_int_equal(output_bytes, array_span(&output));

  int64_t array_bytes = ((input_bytes + output_bytes) / 256 + 1) * 256;
  int64_t bytes = (array_bytes + needed + GUARD_BYTES + 255) / 256 * 256;
  char *wanted = test_allocate(bytes, 1), *got = test_allocate(bytes, 1);
  char *memory = route.on_gpu ? test_gpu_allocate(bytes) : aligned_alloc(256, bytes);
  for (int64_t i = 0; i < bytes; i++) wanted[i] = (char)(i < array_bytes ? i % 13 : 0x55);
  copy(memory, wanted, bytes);
  assert_int_equal(nufft_core_plan_transform(plan, memory, memory), NUFFT_ERROR_STATE);
  assert_int_equal(nufft_core_plan_set_workspace(plan, memory + array_bytes, needed - 1),
                   NUFFT_ERROR_SIZE);
  assert_core(nufft_core_plan_set_workspace(plan, memory + array_bytes, needed));
  nufft_core_status before = status_now();
  assert_core(nufft_core_plan_transform(plan, memory, memory));
  assert_core(nufft_core_plan_wait(plan));
  assert_int_equal(status_now().memory_peak, before.memory_peak);

  copy(got, memory, bytes);
  route_transform(&spec, wanted, array_bytes, wanted, array_bytes);
  assert_memory_equal(got, wanted, array_bytes);
  assert_memory_equal(got + array_bytes + needed, wanted + array_bytes + needed, GUARD_BYTES);
  nufft_core_plan_destroy(plan);
  (route.on_gpu ? test_gpu_free : free)(memory);
  free(got);
  free(wanted);
}

static void lent_workspaces_are_enough(void **state) {
  replace_engine(state, 0);
  check_lent_workspace((nufft_grid_spec){
      .transform = NUFFT_RFFT, .dim = 2, .shape = {6, 5}, .components = 3, .batch = 4});
  check_lent_workspace((nufft_grid_spec){
      .shape = {1009}, .batch = 3, .input = {.element = 2}, .output = {.element = 2}});
  check_lent_workspace((nufft_grid_spec){
      .transform = NUFFT_NTT, .type = NUFFT_UINT32, .shape = {1 << 16}, .batch = 2});
}

// With this little memory, a batch goes through in slices, of which the last is shorter.
static void large_batches_run_in_slices(void **state) {
  replace_engine(state, 4 << 20);
  test_random random = {5};
  for (int inverse = 0; inverse < 2; inverse++) {
    nufft_grid_spec spec = {
        .transform = NUFFT_RFFT, .inverse = inverse, .shape = {1215}, .batch = 511};
    check_case((grid_case){.spec = spec}, &random);
    spec = (nufft_grid_spec){.transform = NUFFT_NTT,
                             .type = NUFFT_UINT64,
                             .inverse = inverse,
                             .shape = {1 << 15},
                             .batch = 19};
    check_case((grid_case){spec, .in_place = true}, &random);
  }
}

// FFTW's tables for a prime length take several times the array.
static void prime_lengths_keep_to_the_limits(void **state) {
  replace_engine(state, 64 << 20);
  if (route.on_gpu) skip();
  nufft_grid_spec spec = {sizeof spec, NUFFT_FFT, .shape = {1000003}, .batch = 1};
  nufft_core_plan *plan = NULL;
  assert_int_equal(nufft_core_plan_create_grid(route.engine, &spec, 0, &plan), NUFFT_ERROR_MEMORY);
  assert_non_null(strstr(nufft_core_last_error(), "prime factor"));
  spec.shape[0] = 1000000;
  assert_core(nufft_core_plan_create_grid(route.engine, &spec, 0, &plan));
  nufft_core_plan_destroy(plan);

  int64_t before = status_now().cache_bytes;
  spec.shape[0] = 10007;
  assert_core(nufft_core_plan_create_grid(route.engine, &spec, 0, &plan));
  nufft_core_plan_destroy(plan);
  assert_true(status_now().cache_bytes - before > 8 * spec.shape[0] * 16);
}

static void reports_and_misuse(void **state) {
  (void)state;
  nufft_grid_spec spec = {sizeof spec, NUFFT_FWHT, .shape = {1 << 20}, .batch = 1};
  nufft_core_plan *plan = NULL;
  assert_int_equal(nufft_core_plan_create_grid(route.engine, &spec, 4, &plan),
                   NUFFT_ERROR_ARGUMENT);
  assert_int_equal(nufft_core_plan_create_grid(route.engine, NULL, 0, &plan), NUFFT_ERROR_ARGUMENT);
  assert_core(nufft_core_plan_create_grid(route.engine, &spec, 0, &plan));
  nufft_core_report report = {.size = sizeof report};
  assert_core(nufft_core_plan_report(plan, &report));
  assert_non_null(strstr(report.method, "2 passes"));
  assert_int_equal(report.grid[0], 1 << 20);

  assert_int_equal(nufft_core_plan_transform(plan, &report, NULL), NUFFT_ERROR_ARGUMENT);
  assert_int_equal(nufft_core_plan_transform(plan, &report, &report), NUFFT_ERROR_ARGUMENT);
  assert_non_null(strstr(nufft_core_last_error(), "NUFFT_CORE_IN_PLACE"));
  assert_int_equal(nufft_core_plan_execute(plan, &report, &spec), NUFFT_ERROR_ARGUMENT);
  assert_non_null(strstr(nufft_core_last_error(), "for a NUFFT"));
  nufft_core_plan_destroy(plan);
}

int run_plan_tests(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_teardown(lent_workspaces_are_enough, restore_engine),
      cmocka_unit_test_teardown(large_batches_run_in_slices, restore_engine),
      cmocka_unit_test_teardown(prime_lengths_keep_to_the_limits, restore_engine),
      cmocka_unit_test(reports_and_misuse)};
  return cmocka_run_group_tests_name("plans", tests, NULL, NULL);
}
