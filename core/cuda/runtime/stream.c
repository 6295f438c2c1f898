#include "core/cuda/runtime/stream.h"

#include "core/cuda/runtime/device.h"
#include "core/cuda/runtime/pinned_copy.h"

int cuda_stream_create(const backend_call *call, bool urgent, void **stream) {
  int lowest = 0, highest = 0;
  cudaDeviceGetStreamPriorityRange(&lowest, &highest);
  return cuda_check(call,
                    cudaStreamCreateWithPriority((cudaStream_t *)stream, cudaStreamNonBlocking,
                                                 urgent ? highest : lowest),
                    "creating a stream");
}

void cuda_stream_destroy(const backend_call *call) { cudaStreamDestroy(call->stream); }

int cuda_stream_wait(const backend_call *call) {
  return cuda_check(call, cudaStreamSynchronize(call->stream), "waiting for the GPU");
}

int cuda_copy(const backend_call *call, void *to, const void *from, int64_t bytes) {
  return cuda_check(call, cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDefault, call->stream),
                    "copying an array");
}

int cuda_clear(const backend_call *call, void *memory, int64_t bytes) {
  return cuda_check(call, cudaMemsetAsync(memory, 0, (size_t)bytes, call->stream),
                    "clearing an array");
}

// Some systems, such as WSL2, pin only so much. What they refuse is copied as ordinary memory.
void cuda_pin(const backend_call *call, void *memory, int64_t bytes) {
  const cuda_device *device = call->device;
  if (device->pins && cudaHostRegister(memory, (size_t)bytes, cudaHostRegisterDefault))
    cudaGetLastError();
}

// True for the GPU's memory and for pinned memory. Asking takes about 70 ns.
static bool is_known_to_cuda(const void *memory) {
  unsigned type = 0;
  return !cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (uintptr_t)memory);
}

void cuda_unpin(const backend_call *call, void *memory) {
  if (is_known_to_cuda(memory)) cuda_check(call, cudaHostUnregister(memory), "unpinning memory");
}

int cuda_copy_pinned(const backend_call *call, void *to, const void *from, int64_t bytes) {
  const cuda_device *device = call->device;
  if (!device->reaches_pinned || bytes > PINNED_COPY_MAX_BYTES ||
      ((uintptr_t)to | (uintptr_t)from) % PINNED_COPY_ALIGNMENT != 0 || !is_known_to_cuda(to) ||
      !is_known_to_cuda(from))
    return cuda_copy(call, to, from, bytes);
  return cuda_check(call, pinned_copy_launch(to, from, bytes, call->stream), "copying an array");
}
