// GPU memory for tests, behind a header that needs no CUDA. Any thread may call; copies block. A
// CUDA error aborts the test, since it leaves the context unusable.
#ifndef NUFFT_TESTS_GPU_H
#define NUFFT_TESTS_GPU_H

#include <stdbool.h>
#include <stdint.h>

// Makes "cuda:N" the device of the calls below. If there is no such GPU, or the build has no CUDA,
// prints that the test is skipped and returns false. It creates no CUDA context.
bool test_gpu_select(const char *device);

// Zero bytes give NULL.
void *test_gpu_allocate(int64_t bytes);
void test_gpu_free(void *memory);

// Between any two memories, after the legacy default stream's work.
void test_gpu_copy(void *to, const void *from, int64_t bytes);

#endif
