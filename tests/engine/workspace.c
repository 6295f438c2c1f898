// Workspaces that the plan owns, and ones that the caller lends.
#include "tests/engine/fixture.h"
#include "tests/support/gpu.h"

#include <stdlib.h>

enum { ALIGNMENT = 256, GUARD_BYTES = 4096, FILLER = 0xff }; // the filler reads as NaN

// Device memory with a guard on either side of what is lent.
typedef struct loan {
  char *block, *memory;
  int64_t bytes, block_bytes;
} loan;

static void copy(void *to, const void *from, int64_t bytes) {
  if (engine_on_cpu())
    memcpy(to, from, (size_t)bytes);
  else
    test_gpu_copy(to, from, bytes);
}

static void spoil(const loan *loan) {
  void *filler = memset(test_allocate(loan->block_bytes, 1), FILLER, (size_t)loan->block_bytes);
  copy(loan->block, filler, loan->block_bytes);
  free(filler);
}

static loan loan_create(int64_t bytes) {
  int64_t size = (bytes / ALIGNMENT + 1) * ALIGNMENT + 2 * GUARD_BYTES;
  char *block = engine_on_cpu() ? aligned_alloc(ALIGNMENT, (size_t)size) : test_gpu_allocate(size);
  loan made = {block, block + GUARD_BYTES, bytes, size};
  spoil(&made);
  return made;
}

// Asserts that the loan was used, and nothing beside it.
static void loan_destroy(loan *loan) {
  unsigned char *now = test_allocate(loan->block_bytes, 1);
  copy(now, loan->block, loan->block_bytes);
  int64_t written[2] = {0};
  for (int64_t i = 0; i < loan->block_bytes; i++)
    written[i >= GUARD_BYTES && i < GUARD_BYTES + loan->bytes] += now[i] != FILLER;
  free(now);
  (engine_on_cpu() ? free : test_gpu_free)(loan->block);
  assert_int_equal(written[0], 0);
  assert_true(written[1] > 0);
}

static int64_t workspace_size(const test_core_plan *test) {
  int64_t bytes = 0;
  assert_core(nufft_core_plan_workspace_size(test->plan, &bytes));
  assert_true(bytes > 0);
  return bytes;
}

static void lent_workspace_is_enough_and_holds_nothing(void **state) {
  for (int i = 0; i < 2 * KINDS; i++) {
    test_problem p = kind_parameters(i);
    p.vectors = 1 + i % 4;
    if (i >= KINDS) {
      p.points = engine_on_cpu() ? 5000 : p.type == 2 ? 1000000 : many_points(p.dim);
      p.layout = TEST_COINCIDENT;
      p.tol = 1e-6;
    }
    test_core_plan test = test_core_create(*state, p, true);
    assert_core(test_core_set_points(&test));
    loan loan = loan_create(workspace_size(&test));
    assert_core(nufft_core_plan_set_workspace(test.plan, loan.memory, loan.bytes));
    for (int call = 0; call < 2; call++) {
      spoil(&loan);
      test.problem.adjoint = call;
      test_core_check(&test);
    }
    test_core_close(&test);
    loan_destroy(&loan);
  }
}

static void lending_frees_the_own_workspace_and_taking_back_restores_it(void **state) {
  test_core_plan test = test_core_open(*state, kind_parameters(2));
  int64_t owning = test_core_status(*state).memory_bytes;
  loan loan = loan_create(workspace_size(&test));
  assert_core(nufft_core_plan_set_workspace(test.plan, loan.memory, loan.bytes));
  assert_int_equal(test_core_status(*state).memory_bytes, owning - loan.bytes);
  test_core_check(&test);
  assert_core(nufft_core_plan_set_workspace(test.plan, NULL, 0));
  loan_destroy(&loan);
  assert_int_equal(test_core_status(*state).memory_bytes, owning);
  test_core_check(&test);
  test_core_close(&test);
}

static void plans_share_one_workspace(void **state) {
  test_core_plan tests[KINDS];
  int64_t most = 0;
  for (int kind = 0; kind < KINDS; kind++) {
    tests[kind] = test_core_create(*state, kind_parameters(kind), true);
    assert_core(test_core_set_points(&tests[kind]));
    if (workspace_size(&tests[kind]) > most) most = workspace_size(&tests[kind]);
  }
  loan loan = loan_create(most);
  for (int kind = 0; kind < KINDS; kind++)
    assert_core(nufft_core_plan_set_workspace(tests[kind].plan, loan.memory, loan.bytes));
  for (int call = 0; call < 2 * KINDS; call++) test_core_check(&tests[call % KINDS]);
  for (int kind = 0; kind < KINDS; kind++) test_core_close(&tests[kind]);
  loan_destroy(&loan);
}

static void unfit_workspace_is_refused(void **state) {
  test_core_plan test = test_core_create(*state, kind_parameters(1), true);
  assert_core(test_core_set_points(&test));
  assert_refused(test_core_execute(&test), NUFFT_ERROR_STATE, "workspace");
  loan loan = loan_create(workspace_size(&test));
  assert_refused(nufft_core_plan_set_workspace(test.plan, loan.memory, loan.bytes - 1),
                 NUFFT_ERROR_SIZE, "workspace");
  assert_refused(nufft_core_plan_set_workspace(test.plan, loan.memory + 128, loan.bytes),
                 NUFFT_ERROR_ARGUMENT, "256");
  assert_refused(test_core_execute(&test), NUFFT_ERROR_STATE, "workspace");
  assert_core(nufft_core_plan_set_workspace(test.plan, loan.memory, loan.bytes));
  test_core_check(&test);
  test_core_close(&test);

  // Points that are set later can outgrow a loan.
  test = test_core_create(*state, kind_parameters(1), true);
  assert_core(nufft_core_plan_set_workspace(test.plan, loan.memory, ALIGNMENT));
  assert_core(test_core_set_points(&test));
  assert_refused(test_core_execute(&test), NUFFT_ERROR_STATE, "workspace");
  test_core_close(&test);
  loan_destroy(&loan);
}

int run_workspace_tests(void) {
  const struct CMUnitTest workspaces[] = {
      ENGINE_TEST(lent_workspace_is_enough_and_holds_nothing),
      ENGINE_TEST(lending_frees_the_own_workspace_and_taking_back_restores_it),
      ENGINE_TEST(plans_share_one_workspace), ENGINE_TEST(unfit_workspace_is_refused)};
  return cmocka_run_group_tests(workspaces, NULL, NULL);
}
