#include "core/cuda/runtime/readback.h"

#include "core/cuda/runtime/device.h"

#include <sched.h>
#include <stdlib.h>

// More than the threads that use a device at once.
enum { SLOTS = 512 };

typedef struct readback_slots {
  char (*device)[READBACK_BYTES], (*host)[READBACK_BYTES];
  atomic_bool borrowed[SLOTS];
} readback_slots;

static readback_slots *slots_of(const backend_call *call) {
  return ((const cuda_device *)call->device)->readback;
}

int readback_create(const backend_call *call) {
  readback_slots *slots = ((cuda_device *)call->device)->readback = calloc(1, sizeof *slots);
  if (!slots) return error_no_host_memory(call->error);
  size_t bytes = SLOTS * sizeof *slots->host;
  cudaError_t result = cudaHostAlloc((void **)&slots->host, bytes, cudaHostAllocMapped);
  if (!result) result = cudaMalloc((void **)&slots->device, bytes);
  if (!result) result = cudaMemsetAsync(slots->device, 0, bytes, cudaStreamPerThread);
  if (!result) result = cudaStreamSynchronize(cudaStreamPerThread);
  return cuda_check(call, result, "allocating mapped memory");
}

void readback_destroy(const backend_call *call) {
  readback_slots *slots = slots_of(call);
  if (slots && !cuda_was_reset(call)) {
    cudaFreeHost(slots->host);
    cudaFree(slots->device);
  }
  free(slots);
}

readback_slot readback_borrow(const backend_call *call) {
  readback_slots *slots = slots_of(call);
  for (;; sched_yield())
    for (int i = 0; i < SLOTS; i++)
      if (!atomic_exchange(&slots->borrowed[i], true))
        return (readback_slot){slots->device[i], slots->host[i]};
}

void readback_return(const backend_call *call, readback_slot slot) {
  readback_slots *slots = slots_of(call);
  slots->borrowed[((char *)slot.host - slots->host[0]) / READBACK_BYTES] = false;
}
