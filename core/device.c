#include "core/device.h"

#include "core/job/module.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

// Asks the driver, which every machine with a usable GPU has, so that the answer does not depend on
// our module or on the toolkit's libraries. A driver that fails for another reason than having no
// card counts as a GPU: opening it will then give the cause.
static bool gpu_present(void) {
  enum { STUB_LIBRARY = 34, NO_DEVICE = 100 }; // of CUresult
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  int (*initialise)(unsigned) = driver ? (int (*)(unsigned))dlsym(driver, "cuInit") : NULL;
  if (!initialise) return false;
  int result = initialise(0);
  return result != NO_DEVICE && result != STUB_LIBRARY;
}

static int load_cuda(const char *name, const backend **backend, job_error *error) {
  if (!gpu_present())
    return job_fail(
        error, NUFFT_ERROR_DEVICE,
        "device %s cannot be used: this machine has no NVIDIA driver, or no visible GPU", name);
  void *module = job_open_module("nufft/libnufft_cuda.so");
  *backend = module ? dlsym(module, "nufft_cuda_backend") : NULL;
  if (*backend) return NUFFT_OK;
  return job_fail(
      error, NUFFT_ERROR_DEVICE,
      "there is a GPU, but the CUDA back end cannot be loaded (%s); build with the CUDA "
      "toolkit, or choose the device cpu",
      dlerror());
}

int device_resolve(const char *name, const backend **backend, int *ordinal, job_error *error) {
  bool automatic = strcmp(name, "auto") == 0;
  if (strcmp(name, "cpu") == 0 || (automatic && !gpu_present())) {
    *backend = &cpu_backend;
    *ordinal = -1;
    return NUFFT_OK;
  }
  *ordinal = 0;
  if (!automatic && strcmp(name, "cuda") != 0) {
    char *end = NULL;
    bool numbered = strncmp(name, "cuda:", 5) == 0 && isdigit((unsigned char)name[5]);
    long number = numbered ? strtol(name + 5, &end, 10) : 0;
    if (!numbered || *end || number > 9999)
      return job_fail(error, NUFFT_ERROR_ARGUMENT,
                      "the device is \"%.40s\", but must be auto, cpu or cuda:N", name);
    *ordinal = (int)number;
  }
  return load_cuda(name, backend, error);
}
