// The CUDA back end's table, and the one symbol of its module.
#include "core/cuda/runtime/context.h"
#include "core/cuda/runtime/fence.h"
#include "core/cuda/runtime/memory.h"
#include "core/cuda/runtime/open.h"
#include "core/cuda/runtime/stream.h"

#define DECLARE_STAGES(NAME, name) extern const struct name##_stages cuda_##name##_stages;
#define STAGES(NAME, name) .name = &cuda_##name##_stages,
JOB_OPERATORS(DECLARE_STAGES)
extern const struct vector_stages cuda_vector_stages;

const backend nufft_cuda_backend = {.open = cuda_open,
                                    .close = cuda_close,
                                    .enter = cuda_enter,
                                    .leave = cuda_leave,
                                    .allocate = cuda_allocate,
                                    .release = cuda_release,
                                    .copy = cuda_copy,
                                    .clear = cuda_clear,
                                    .pin = cuda_pin,
                                    .copy_pinned = cuda_copy_pinned,
                                    .unpin = cuda_unpin,
                                    .trim = cuda_trim,
                                    .stream_create = cuda_stream_create,
                                    .stream_destroy = cuda_stream_destroy,
                                    .stream_wait = cuda_stream_wait,
                                    .fence_record = cuda_fence_record,
                                    .fence_release = cuda_fence_release,
                                    .device_wait = cuda_device_wait,
                                    .vectors = &cuda_vector_stages,
                                    JOB_OPERATORS(STAGES)};
