// For tests that call the CUDA runtime themselves.
#ifndef NUFFT_TESTS_GPU_CUDA_H
#define NUFFT_TESTS_GPU_CUDA_H

#include <cuda_runtime_api.h>

// Aborts, naming the call, unless it succeeds.
#define TEST_CUDA(call) test_cuda_check((call), #call, __FILE__, __LINE__)
void test_cuda_check(cudaError_t status, const char *call, const char *file, int line);

#endif
