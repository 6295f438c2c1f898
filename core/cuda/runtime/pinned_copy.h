// Short copies between pinned host memory and the GPU, made by a kernel. Any thread may launch one.
#ifndef NUFFT_CORE_CUDA_RUNTIME_PINNED_COPY_H
#define NUFFT_CORE_CUDA_RUNTIME_PINNED_COPY_H

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { PINNED_COPY_ALIGNMENT = 16, PINNED_COPY_MAX_BYTES = 1 << 20 };

// Both addresses are aligned, and are the GPU's own for that memory.
cudaError_t pinned_copy_launch(void *to, const void *from, int64_t bytes, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
