// usage: grid_test cpu|cuda:N embedded|daemon|engine|gpu-arrays [PATTERN]
#include "tests/grid/route.h"
#include "tests/support/daemon.h"
#include "tests/support/gpu.h"

#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
  const char *device = count > 1 ? arguments[1] : "cpu",
             *way = count > 2 ? arguments[2] : "embedded";
  if (count > 3) cmocka_set_test_filter(arguments[3]);
  route.on_gpu = strcmp(device, "cpu") != 0;
  if (route.on_gpu && !test_gpu_select(device)) return TEST_SKIPPED;
  nufft_default_opts(&route.opts);
  route.opts.server = "embedded";
  setenv("NUFFT_DEVICE", device, 1);

  test_daemon daemon = {0};
  if (strcmp(way, "daemon") == 0) {
    if (!test_daemon_start(&daemon, device, NULL)) return 1;
    route.opts.server = daemon.endpoint;
  } else if (strcmp(way, "engine") == 0 && nufft_core_engine_create(device, NULL, &route.engine)) {
    puts(nufft_core_last_error());
    return 1;
  }
  route.gpu_arrays = route.on_gpu && (route.engine || strcmp(way, "gpu-arrays") == 0);

  int failed = run_sweep_tests();
  failed += run_use_tests();
  failed += run_refusal_tests();
  if (route.engine) failed += run_plan_tests();
  nufft_core_engine_destroy(route.engine);
  if (daemon.pid && !test_daemon_stop(&daemon)) failed++;
  return failed > 0;
}
