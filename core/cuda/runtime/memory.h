// A GPU's memory, from a pool of its own where the GPU has pools. Any thread may allocate and
// release.
#ifndef NUFFT_CORE_CUDA_RUNTIME_MEMORY_H
#define NUFFT_CORE_CUDA_RUNTIME_MEMORY_H

#include "core/engine/backend.h"

// That of the call's device. After a failure, it must still be destroyed.
int cuda_memory_create(const backend_call *call, int64_t card_bytes, bool pooled);
void cuda_memory_destroy(const backend_call *call);

// These are columns of `backend`, which describes them.
int cuda_allocate(const backend_call *call, int64_t bytes, void **block);
void cuda_release(const backend_call *call, void *block, int64_t bytes);
void cuda_trim(const backend_call *call);

#endif
