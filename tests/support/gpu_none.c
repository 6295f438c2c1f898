// For builds without CUDA: no GPU can be selected, so no test reaches the other calls.
#include "tests/support/gpu.h"
#include "tests/support/testing.h"

#include <stdlib.h>

bool test_gpu_select(const char *device) {
  print_message("SKIPPED: %s needs a build with CUDA\n", device);
  return false;
}

void *test_gpu_allocate(int64_t bytes) {
  (void)bytes;
  abort();
}

void test_gpu_free(void *memory) {
  (void)memory;
  abort();
}

void test_gpu_copy(void *to, const void *from, int64_t bytes) {
  (void)to, (void)from, (void)bytes;
  abort();
}
