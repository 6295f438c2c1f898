// A GPU's memory, from a pool of its own. Any thread may allocate and release.
#ifndef NUFFT_CORE_CUDA_RUNTIME_MEMORY_H
#define NUFFT_CORE_CUDA_RUNTIME_MEMORY_H

#include "core/engine/backend.h"

#include <cuda_runtime_api.h>

typedef struct cuda_memory cuda_memory;

// After a failure, `*memory` must still be destroyed.
cudaError_t cuda_memory_create(int ordinal, size_t card_bytes, cuda_memory **memory);
void cuda_memory_destroy(cuda_memory *memory);

// These are columns of `backend`, which describes them.
int cuda_allocate(const backend_call *call, int64_t bytes, void **block);
void cuda_release(const backend_call *call, void *block, int64_t bytes);
void cuda_trim(const backend_call *call);

#endif
