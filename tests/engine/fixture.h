// What the tests of <nufft_core.h> share. Each test gets a new engine as its state.
#ifndef NUFFT_TESTS_ENGINE_FIXTURE_H
#define NUFFT_TESTS_ENGINE_FIXTURE_H

#include "tests/support/core_plan.h"
#include "tests/support/kinds.h"

#include <string.h>

// From the command line.
extern const char *engine_device;
static inline bool engine_on_cpu(void) { return strcmp(engine_device, "cpu") == 0; }

// Replaces the test's engine, which has no plans, by one with these limits.
nufft_core_engine *engine_with_limits(void **state, int64_t memory_bytes, int64_t cache_bytes);

int engine_set_up(void **state);
int engine_tear_down(void **state);
#define ENGINE_TEST(test) cmocka_unit_test_setup_teardown(test, engine_set_up, engine_tear_down)

// The call fails with that code, and its message contains `word`.
#define assert_refused(call, code, word)                                                           \
  do {                                                                                             \
    assert_status(call, code, nufft_core_last_error());                                            \
    if (!strstr(nufft_core_last_error(), word))                                                    \
      fail_msg("no \"%s\" in: %s", word, nufft_core_last_error());                                 \
  } while (0)

// Each runs one file's tests, and returns how many failed.
int run_cache_tests(void);
int run_misuse_tests(void);
int run_plan_tests(void);
int run_workspace_tests(void);

#endif
