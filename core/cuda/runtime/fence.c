// A fence is a list of events, with one for each stream whose work may still be running.
#include "core/cuda/runtime/fence.h"

#include "core/cuda/runtime/device.h"

#include <stdlib.h>

typedef struct fence_event {
  cudaEvent_t event;
  unsigned long long stream; // its id, since a handle can be reused
  struct fence_event *next;
} fence_event;

// One that this stream can record again, or else a new one. NULL if none can be made.
static fence_event *find_event(void **fence, unsigned long long stream) {
  for (fence_event *entry = *fence; entry; entry = entry->next)
    if (entry->stream == stream || cudaEventQuery(entry->event) == cudaSuccess) return entry;
  fence_event *made = malloc(sizeof *made);
  if (!made || cudaEventCreateWithFlags(&made->event, cudaEventDisableTiming)) {
    free(made);
    return NULL;
  }
  made->next = *fence;
  return *fence = made;
}

// Work that is being captured does not run now, and its graph's owner must keep what it reads.
void cuda_fence_record(const backend_call *call, void **fence) {
  enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  unsigned long long stream = 0;
  if (cuda_was_reset(call) || cudaStreamIsCapturing(call->stream, &capture) ||
      capture != cudaStreamCaptureStatusNone || cudaStreamGetId(call->stream, &stream))
    return;
  fence_event *entry = find_event(fence, stream);
  if (entry) entry->stream = stream;
  if (!entry || cudaEventRecord(entry->event, call->stream)) cudaStreamSynchronize(call->stream);
}

void cuda_fence_release(const backend_call *call, void *fence) {
  for (fence_event *entry = fence, *next; entry; entry = next) {
    next = entry->next;
    if (!cuda_was_reset(call)) {
      cudaStreamWaitEvent(call->stream, entry->event, 0);
      cudaEventDestroy(entry->event);
    }
    free(entry);
  }
}

void cuda_device_wait(const backend_call *call) {
  (void)call;
  cudaDeviceSynchronize();
}
