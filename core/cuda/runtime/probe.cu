// Every kernel file is built for the same architectures, so an empty kernel answers for them all.
#include "core/cuda/runtime/probe.h"

__global__ static void empty() {}

cudaError_t probe_kernels(bool *overlapping) {
  cudaFuncAttributes attributes = {};
  cudaError_t result = cudaFuncGetAttributes(&attributes, empty);
  *overlapping = attributes.ptxVersion >= 90;
  return result;
}
