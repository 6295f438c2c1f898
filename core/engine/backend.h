// The table that a back end fills: a device's memory and streams, and each operator's stages.
//
// Every function may be called from any thread, between `enter` and `leave`. Work is ordered on the
// call's stream. A function that fails fills the call's error and leaves nothing allocated.
#ifndef NUFFT_CORE_ENGINE_BACKEND_H
#define NUFFT_CORE_ENGINE_BACKEND_H

#include "core/base/error.h"
#include "core/job/operators.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Resident memory is aligned to this, and so is each part of a workspace.
enum { BACKEND_ALIGNMENT = 256 };

static inline int64_t backend_align(int64_t bytes) {
  return (bytes + BACKEND_ALIGNMENT - 1) / BACKEND_ALIGNMENT * BACKEND_ALIGNMENT;
}

typedef struct backend_info {
  char description[112];
  int64_t memory_bytes;
} backend_info;

typedef struct backend_call backend_call;
struct backend_call {
  void *device; // what `open` made
  void *stream;
  error_record *error;
  // Resident memory drawn on the engine's budget, for all that grows with the job. Zero bytes give
  // NULL, and releasing NULL does nothing.
  int (*allocate)(const backend_call *call, int64_t bytes, void **memory);
  void (*release)(const backend_call *call, void *memory, int64_t bytes);
  struct nufft_core_engine *engine; // for those two
  int entry;                        // what `enter` tells `leave`
};

#define BACKEND_STAGES(NAME, name) const struct name##_stages *name;

typedef struct backend {
  bool host_memory; // host arrays are resident, and need no copy

  int (*open)(int ordinal, void **device, backend_info *info, error_record *error);
  void (*close)(void *device);

  // `enter` makes the device current on this thread, and may replace the call's stream. `leave`
  // follows even if it fails. NUFFT_ERROR_LOST is final, and means that the host program has reset
  // the device: the only calls still allowed are those that free something. Both may be NULL.
  int (*enter)(backend_call *call);
  void (*leave)(const backend_call *call);

  // Outside the budget; the engine builds backend_call's pair on these. `bytes` is positive.
  int (*allocate)(const backend_call *call, int64_t bytes, void **memory);
  void (*release)(const backend_call *call, void *memory, int64_t bytes);
  int (*copy)(const backend_call *call, void *to, const void *from, int64_t bytes);
  int (*clear)(const backend_call *call, void *memory, int64_t bytes);

  // These three are NULL where there is nothing to do, and block. `pin` lets `copy` reach host
  // memory directly, if the system allows that. `trim` gives the memory that is kept for reuse back
  // to the device's other users.
  void (*pin)(const backend_call *call, void *memory, int64_t bytes);
  void (*unpin)(const backend_call *call, void *memory);
  void (*trim)(const backend_call *call);
  // `copy`, between resident memory and memory given to `pin`. NULL if it would be no quicker.
  int (*copy_pinned)(const backend_call *call, void *to, const void *from, int64_t bytes);

  int (*stream_create)(const backend_call *call, bool urgent, void **stream);
  void (*stream_destroy)(const backend_call *call);
  int (*stream_wait)(const backend_call *call);

  // These three are NULL where work is finished when its call returns. A fence starts as NULL, and
  // `fence_record` adds the stream's work so far to it. `fence_release` frees it, and makes the
  // stream's later work wait for all of that. Only `device_wait` blocks, for every stream.
  void (*fence_record)(const backend_call *call, void **fence);
  void (*fence_release)(const backend_call *call, void *fence);
  void (*device_wait)(const backend_call *call);

  const struct vector_stages *vectors; // core/operators/linop/vectors.h
  JOB_OPERATORS(BACKEND_STAGES)
} backend;

extern const backend cpu_backend;

// The one symbol of the CUDA module.
NUFFT_EXPORT extern const backend nufft_cuda_backend;

#ifdef __cplusplus
}
#endif
#endif
