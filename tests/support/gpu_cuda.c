#include "tests/support/gpu_cuda.h"

#include "tests/support/gpu.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int selected;

void test_cuda_check(cudaError_t status, const char *call, const char *file, int line) {
  if (status == cudaSuccess) return;
  print_error("%s:%d: %s: %s\n", file, line, call, cudaGetErrorString(status));
  abort();
}

bool test_gpu_select(const char *device) {
  selected = (int)strtol(device + strlen("cuda:"), NULL, 10);
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && selected < count) return true;
  // A driver that is loaded but does not work is a failure, not a reason to skip.
  if (status != cudaErrorNoDevice && access("/dev/nvidiactl", F_OK) == 0) TEST_CUDA(status);
  print_message("SKIPPED: this machine has no GPU %s\n", device);
  return false;
}

void *test_gpu_allocate(int64_t bytes) {
  void *memory = NULL;
  TEST_CUDA(cudaSetDevice(selected));
  if (bytes > 0) TEST_CUDA(cudaMalloc(&memory, (size_t)bytes));
  return memory;
}

void test_gpu_free(void *memory) {
  if (memory) TEST_CUDA(cudaFree(memory));
}

void test_gpu_copy(void *to, const void *from, int64_t bytes) {
  if (bytes == 0) return;
  TEST_CUDA(cudaSetDevice(selected));
  TEST_CUDA(cudaMemcpy(to, from, (size_t)bytes, cudaMemcpyDefault));
  // An upload may return before it has landed, and other streams would not wait for it.
  TEST_CUDA(cudaStreamSynchronize(NULL));
}
