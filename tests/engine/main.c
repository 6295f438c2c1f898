// usage: engine_test cpu|cuda:N [PATTERN]
#include "tests/engine/fixture.h"
#include "tests/support/gpu.h"

int main(int count, char **arguments) {
  engine_device = count > 1 ? arguments[1] : "cpu";
  if (count > 2) cmocka_set_test_filter(arguments[2]);
  if (!engine_on_cpu() && !test_gpu_select(engine_device)) return TEST_SKIPPED;
  int failed = run_plan_tests();
  failed += run_workspace_tests();
  failed += run_cache_tests();
  failed += run_misuse_tests();
  return failed > 0;
}
