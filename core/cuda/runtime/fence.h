// Fences, for memory that several streams read. The caller guards each fence against other threads.
#ifndef NUFFT_CORE_CUDA_RUNTIME_FENCE_H
#define NUFFT_CORE_CUDA_RUNTIME_FENCE_H

#include "core/engine/backend.h"

// These are columns of `backend`, which describes them.
void cuda_fence_record(const backend_call *call, void **fence);
void cuda_fence_release(const backend_call *call, void *fence);
void cuda_device_wait(const backend_call *call);

#endif
