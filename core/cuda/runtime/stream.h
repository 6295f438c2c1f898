// Streams, and the copies that are ordered on them. Any thread may call these.
#ifndef NUFFT_CORE_CUDA_RUNTIME_STREAM_H
#define NUFFT_CORE_CUDA_RUNTIME_STREAM_H

#include "core/engine/backend.h"

// These are columns of `backend`, which describes them.
int cuda_stream_create(const backend_call *call, bool urgent, void **stream);
void cuda_stream_destroy(const backend_call *call);
int cuda_stream_wait(const backend_call *call);
int cuda_copy(const backend_call *call, void *to, const void *from, int64_t bytes);
int cuda_clear(const backend_call *call, void *memory, int64_t bytes);
void cuda_pin(const backend_call *call, void *memory, int64_t bytes);
void cuda_unpin(const backend_call *call, void *memory);
int cuda_copy_pinned(const backend_call *call, void *to, const void *from, int64_t bytes);

#endif
