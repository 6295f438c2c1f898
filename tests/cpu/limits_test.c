// The CPU back end under limits on memory: it finds them, and refuses work that would pass them.
#include "core/cpu/runtime/memory_limit.h"
#include "tests/support/testing.h"

#include <complex.h>
#include <nufft_core.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static void write_file(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs(text, file);
  fclose(file);
}

static void the_lowest_limit_of_a_cgroup_or_its_ancestors_counts(void **state) {
  (void)state;
  static const char *const folders[] = {"job", "job/step", "memory", "memory/batch"};
  static const char *const files[][2] = {{"job/memory.max", "3000000\n"},
                                         {"job/step/memory.max", "max\n"},
                                         {"memory/memory.limit_in_bytes", "9223372036854771712\n"},
                                         {"memory/batch/memory.limit_in_bytes", "2000000\n"},
                                         {"groups", ""}};
  static const struct {
    const char *groups;
    int64_t limit;
  } cases[] = {{"0::/job/step\n", 3000000},
               {"0::/\n", INT64_MAX},
               {"5:cpu:/job\n4:memory:/batch/unmounted\n0::/\n", 2000000},
               {"nonsense\n", INT64_MAX}};
  char root[] = "/tmp/nufft-test-XXXXXX";
  assert_non_null(mkdtemp(root));
  assert_int_equal(chdir(root), 0);
  for (int i = 0; i < 4; i++) assert_int_equal(mkdir(folders[i], 0700), 0);
  for (int i = 0; i < 5; i++) write_file(files[i][0], files[i][1]);
  for (int i = 0; i < 4; i++) {
    write_file("groups", cases[i].groups);
    assert_int_equal(memory_limit_of_cgroup("groups", root), cases[i].limit);
  }
  for (int i = 0; i < 5; i++) unlink(files[i][0]);
  for (int i = 4; i--;) rmdir(folders[i]);
  rmdir(root);
}

static int64_t mapped_bytes(void) {
  char text[64] = "";
  FILE *file = fopen("/proc/self/statm", "r");
  assert_non_null(file);
  assert_non_null(fgets(text, sizeof text, file));
  fclose(file);
  return strtoll(text, NULL, 10) * sysconf(_SC_PAGESIZE);
}

static void limit_addresses(rlim_t bytes) {
  struct rlimit limit;
  getrlimit(RLIMIT_AS, &limit);
  limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
  assert_int_equal(setrlimit(RLIMIT_AS, &limit), 0);
}

static void the_budget_keeps_under_a_ulimit(void **state) {
  (void)state;
  int64_t limit = mapped_bytes() + 200 * (int64_t)MIB;
  limit_addresses(limit);
  nufft_core_engine *engine = NULL;
  nufft_core_status status = {.size = sizeof status};
  int created = nufft_core_engine_create("cpu", NULL, &engine);
  limit_addresses(RLIM_INFINITY);
  assert_int_equal(created, NUFFT_OK);
  nufft_core_engine_status(engine, &status);
  assert_in_range(status.memory_limit, 1, limit - limit / 8);
  nufft_core_engine_destroy(engine);
}

// The limit is set after the engine has opened, so that the budget does not know of it.
static void fftw_is_refused_memory_and_the_process_goes_on(void **state) {
  (void)state;
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
  skip(); // their allocators map memory in advance
#endif
  enum { PRIME = 1500007 }; // its buffers are too large for malloc to keep
  nufft_core_engine *engine = NULL;
  assert_int_equal(nufft_core_engine_create("cpu", NULL, &engine), NUFFT_OK);
  double complex *input = calloc(PRIME, sizeof *input), *output = calloc(PRIME, sizeof *output);
  input[0] = 2;
  nufft_grid_spec spec = {.size = sizeof spec, .shape = {PRIME}, .batch = 1};
  nufft_core_plan *plan = NULL;

  limit_addresses(mapped_bytes() + 16 * (int64_t)MIB);
  int planned = nufft_core_plan_create_grid(engine, &spec, 0, &plan);
  limit_addresses(RLIM_INFINITY);
  assert_int_equal(planned, NUFFT_ERROR_MEMORY);
  assert_non_null(strstr(nufft_core_last_error(), "memory for FFTW"));

  assert_int_equal(nufft_core_plan_create_grid(engine, &spec, 0, &plan), NUFFT_OK);
  limit_addresses(mapped_bytes() + 16 * (int64_t)MIB);
  int ran = nufft_core_plan_transform(plan, input, output);
  limit_addresses(RLIM_INFINITY);
  assert_int_equal(ran, NUFFT_ERROR_MEMORY);
  assert_non_null(strstr(nufft_core_last_error(), "memory for FFTW"));

  assert_int_equal(nufft_core_plan_transform(plan, input, output), NUFFT_OK);
  for (int i = 0; i < PRIME; i++) assert_true(cabs(output[i] - 2) < 1e-12);
  nufft_core_plan_destroy(plan);
  nufft_core_engine_destroy(engine);
  free(input);
  free(output);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_lowest_limit_of_a_cgroup_or_its_ancestors_counts),
      cmocka_unit_test(the_budget_keeps_under_a_ulimit),
      cmocka_unit_test(fftw_is_refused_memory_and_the_process_goes_on)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
