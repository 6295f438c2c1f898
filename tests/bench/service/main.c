// Times transforms on host arrays through a private daemon. tests/bench/README.md has the method.
#include "tests/bench/service/bench.h"

#include "tests/daemon/common.h"

#include <stdio.h>
#include <stdlib.h>

static void measure_demo(const bench *bench) {
  test_problem problem = workload_create(bench, "^1d1-demo$");
  test_problem shared = workload_share(&problem);
  printf("the demo from ordinary arrays  %.2f ms\n",
         1e3 * workload_time(&problem, &bench->opts, 9));
  printf("the demo from nufft_alloc arrays  %.2f ms\n",
         1e3 * workload_time(&shared, &bench->opts, 9));
  workload_destroy_shared(&shared);
  test_problem_destroy(&problem);
}

static void measure_small(const bench *bench) {
  test_problem problem = workload_create(bench, "^2d1-small$");
  printf("2d1-small as a one-shot  %.3f ms\n", 1e3 * workload_time(&problem, &bench->opts, 1000));
  test_problem_destroy(&problem);
}

static const struct {
  const char *name;
  void (*run)(const bench *bench);
} measures[] = {{"small", measure_small},         {"demo", measure_demo},
                {"first", measure_first_result},  {"crowd", measure_throughput},
                {"beside", measure_interference}, {"network", measure_network}};

static bool is_chosen(const char *name, int count, char **names) {
  for (int i = 0; i < count; i++)
    if (strcmp(names[i], name) == 0) return true;
  return count == 0;
}

int main(int argc, char **argv) {
  if (argc < 3)
    bench_fail("usage", "service_bench CASES DEVICE [small|demo|first|crowd|beside|network]...");
  setvbuf(stdout, NULL, _IOLBF, 0);
  bench bench = {.cases = argv[1], .device = argv[2], .seconds = 1.5, .opts = options_for(NULL)};
  if (argc > 3 && strcmp(argv[3], FIRST_RESULT_ARGUMENT) == 0) {
    run_first_result(&bench);
    return 0;
  }
  test_daemon daemon;
  if (!test_daemon_start(&daemon, bench.device, NULL)) return 1;
  setenv("NUFFT_SERVER", daemon.endpoint, 1);
  for (int i = 0; i < TEST_COUNT(measures); i++)
    if (is_chosen(measures[i].name, argc - 3, argv + 3)) measures[i].run(&bench);
  return !test_daemon_stop(&daemon);
}
