#include "tests/engine/fixture.h"

#include <stdlib.h>

const char *engine_device;

nufft_core_engine *engine_with_limits(void **state, int64_t memory_bytes, int64_t cache_bytes) {
  engine_tear_down(state);
  nufft_core_limits limits = {sizeof limits, memory_bytes, cache_bytes};
  nufft_core_engine *engine = NULL;
  assert_core(nufft_core_engine_create(engine_device, &limits, &engine));
  *state = engine;
  return engine;
}

int engine_set_up(void **state) {
  // These tests are about grids and their plans, which a GPU would not use for such small cases.
  setenv("NUFFT_DIRECT_SUMS", "off", 1);
  engine_with_limits(state, 0, 0);
  return 0;
}

int engine_tear_down(void **state) {
  nufft_core_engine_destroy(*state);
  *state = NULL;
  return 0;
}
