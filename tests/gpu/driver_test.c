// A driver that is too old is named as the cause. The driver is a fake, so this needs no GPU.
#include "core/cuda/runtime/device.h"
#include "tests/support/testing.h"

#include <dlfcn.h>
#include <nufft_core.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAJOR = CUDART_VERSION / 1000, MINOR = CUDART_VERSION % 1000 / 10 };

#define assert_says(message, ...)                                                                  \
  do {                                                                                             \
    char words[128];                                                                               \
    snprintf(words, sizeof words, __VA_ARGS__);                                                    \
    if (!strstr(message, words)) fail_msg("no \"%s\" in: %s", words, message);                     \
  } while (0)

static void pretend_driver_supports(int major, int minor) {
  char version[16];
  snprintf(version, sizeof version, "%d", 1000 * major + 10 * minor);
  setenv("FAKE_DRIVER_VERSION", version, 1);
}

// Returns the message.
static const char *refusal_of(const char *device) {
  nufft_core_engine *engine = NULL;
  assert_int_equal(nufft_core_engine_create(device, NULL, &engine), NUFFT_ERROR_DEVICE);
  return nufft_core_last_error();
}

static void too_old_for_the_runtime(void **state) {
  (void)state;
  pretend_driver_supports(MAJOR - 1, 8);
  for (int i = 0; i < 2; i++) {
    const char *message = refusal_of(i ? "auto" : "cuda:0");
    assert_says(message, "driver is too old: it supports CUDA %d.8", MAJOR - 1);
    assert_says(message, "needs CUDA %d; update the driver", MAJOR);
  }
}

static void lacking_a_function(void **state) {
  (void)state;
  pretend_driver_supports(MAJOR, 0);
  const char *message = refusal_of("cuda:0");
  assert_says(message, "driver is too old: it supports CUDA %d.0, and lacks cu", MAJOR);
  assert_says(message, "update the driver");
}

// The runtime cannot start on a fake, so its results are given to the back end's check.
static error_record explain(cudaError_t result) {
  error_record error;
  assert_int_equal(cuda_check(&(backend_call){.error = &error}, result, "testing"),
                   NUFFT_ERROR_DEVICE);
  return error;
}

static void too_old_for_the_ptx_or_a_call(void **state) {
  (void)state;
  pretend_driver_supports(12, 0);
  error_record error = explain(cudaErrorUnsupportedPtxVersion);
  assert_says(error.message, "driver is too old: it supports CUDA 12.0");
  assert_says(error.message, "PTX of CUDA %d.%d; update the driver, or build for", MAJOR, MINOR);
  error = explain(cudaErrorCallRequiresNewerDriver);
  assert_says(error.message, "driver is too old: it supports CUDA 12.0");
  assert_says(error.message, "runtime of CUDA %d.%d; update the driver", MAJOR, MINOR);
}

static void other_faults_do_not_blame_the_driver(void **state) {
  (void)state;
  error_record error = explain(cudaErrorNoKernelImageForDevice);
  assert_says(error.message, "no code for the GPU; build for this card");
  assert_null(strstr(error.message, "driver"));
  error = explain(cudaErrorIllegalAddress);
  assert_says(error.message, "CUDA failed while testing");
}

int main(void) {
  if (!dlopen(test_build_path("tests/fake/libfake_driver.so").text, RTLD_NOW)) {
    print_error("%s\n", dlerror());
    return 1;
  }
  const struct CMUnitTest tests[] = {cmocka_unit_test(too_old_for_the_runtime),
                                     cmocka_unit_test(lacking_a_function),
                                     cmocka_unit_test(too_old_for_the_ptx_or_a_call),
                                     cmocka_unit_test(other_faults_do_not_blame_the_driver)};
  return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
