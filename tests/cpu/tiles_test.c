// Each instruction set's loops, at every density that changes how a tile is handled. The workspace
// starts as NaN, which shows any cell that is read before it is written.
#include "tests/support/core_plan.h"
#include "tests/support/kinds.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256 };

static void check_both_directions(nufft_core_engine *engine, test_problem parameters) {
  test_core_plan test = test_core_create(engine, parameters, true);
  assert_core(test_core_set_points(&test));
  int64_t bytes = 0;
  assert_core(nufft_core_plan_workspace_size(test.plan, &bytes));
  void *workspace = aligned_alloc(ALIGNMENT, (bytes / ALIGNMENT + 1) * ALIGNMENT);
  assert_core(nufft_core_plan_set_workspace(test.plan, workspace, bytes));
  for (int adjoint = 0; adjoint < 2; adjoint++) {
    memset(workspace, 0xff, bytes);
    test.problem.adjoint = adjoint;
    test_core_check(&test);
  }
  test_core_close(&test);
  free(workspace);
}

// From a few points in a tile, whose own cells are moved, to clusters that fill whole blocks.
static void every_density_and_width(void **state) {
  static const int64_t modes[3][3] = {{30001}, {150, 131}, {33, 21, 26}}, points[] = {9, 300, 4000};
  static const double tolerances[2][4] = {{1e-2, 1e-6, 1e-9, 1e-13}, {1e-1, 1e-3, 1e-5, 1e-6}};
  setenv("NUFFT_CPU_INSTRUCTIONS", *state, 1);
  nufft_core_engine *engine = NULL;
  assert_core(nufft_core_engine_create("cpu", NULL, &engine));
  for (int kind = 0; kind < KINDS_OF_ONE_TYPE; kind++)
    for (int number = 0; number < 4 * TEST_COUNT(points); number++) {
      test_problem p = kind_parameters(kind + KINDS * number);
      set_modes(&p, modes[p.dim - 1]);
      p.points = points[number % 3];
      p.tol = tolerances[p.single][number / 3];
      p.real = (number + kind) % 2;
      p.layout = number % 4 == 1 ? TEST_CLUSTERED : TEST_UNIFORM;
      p.vectors = 1 + (number % 5 == 0);
      check_both_directions(engine, p);
    }
  nufft_core_engine_destroy(engine);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(every_density_and_width, "baseline"),
                                     cmocka_unit_test_prestate(every_density_and_width, "avx2"),
                                     cmocka_unit_test_prestate(every_density_and_width, "avx512")};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
