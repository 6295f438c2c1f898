#include "core/cuda/runtime/result.h"

#include <cuda.h>

static int refuse_old_driver(error_record *error, const char *lack, const char *remedy) {
  int version = 0;
  cuDriverGetVersion(&version);
  return error_raise(error, NUFFT_ERROR_DEVICE,
                     "the NVIDIA driver is too old: it supports CUDA %d.%d, and cannot %s of CUDA "
                     "%d.%d; update the driver, or %s",
                     version / 1000, version % 1000 / 10, lack, CUDART_VERSION / 1000,
                     CUDART_VERSION % 1000 / 10, remedy);
}

int cuda_check(const backend_call *call, cudaError_t result, const char *doing) {
  static const char rebuild[] = "build for this card with -DCMAKE_CUDA_ARCHITECTURES=native";
  if (result == cudaSuccess) return NUFFT_OK;
  cudaGetLastError(); // or the next launch would report it again
  if (result == cudaErrorInsufficientDriver || result == cudaErrorCallRequiresNewerDriver)
    return refuse_old_driver(call->error, "serve this build's runtime",
                             "build with a toolkit that it supports");
  if (result == cudaErrorUnsupportedPtxVersion)
    return refuse_old_driver(call->error, "compile this build's PTX", rebuild);
  if (result == cudaErrorNoKernelImageForDevice)
    return error_raise(call->error, NUFFT_ERROR_DEVICE, "this build has no code for the GPU; %s",
                       rebuild);
  int code = result == cudaErrorMemoryAllocation ? NUFFT_ERROR_MEMORY : NUFFT_ERROR_DEVICE;
  return error_raise(call->error, code, "CUDA failed while %s: %s", doing,
                     cudaGetErrorString(result));
}
