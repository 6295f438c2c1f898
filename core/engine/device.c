#include "core/engine/device.h"

#include "core/base/device_name.h"
#include "core/base/module.h"

#include <dlfcn.h>
#include <stddef.h>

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

static int load_cuda(const char *name, const backend **backend, error_record *error) {
  if (!gpu_present())
    return error_raise(
        error, NUFFT_ERROR_DEVICE,
        "device %s cannot be used: this machine has no NVIDIA driver, or no visible GPU", name);
  void *module = module_open("nufft/libnufft_cuda.so");
  *backend = module ? dlsym(module, "nufft_cuda_backend") : NULL;
  if (*backend) return NUFFT_OK;
  return error_raise(
      error, NUFFT_ERROR_DEVICE,
      "there is a GPU, but the CUDA back end cannot be loaded (%s); build with the CUDA "
      "toolkit, or choose the device cpu",
      dlerror());
}

int device_resolve(const char *name, const backend **backend, int *ordinal, error_record *error) {
  int status = device_name_parse(name, "the device", ordinal, error);
  if (status) return status;
  if (*ordinal == DEVICE_AUTOMATIC) *ordinal = gpu_present() ? 0 : DEVICE_CPU;
  if (*ordinal == DEVICE_CPU) {
    *backend = &cpu_backend;
    return NUFFT_OK;
  }
  return load_cuda(name, backend, error);
}
