// Brings a few words from kernels back to the host, with no allocation and no call to copy them. A
// device has a fixed number of slots, and any thread may borrow one.
#ifndef NUFFT_CORE_CUDA_RUNTIME_READBACK_H
#define NUFFT_CORE_CUDA_RUNTIME_READBACK_H

#include "core/engine/backend.h"

enum { READBACK_BYTES = 128 };

// Kernels gather their results in `device`, which is all zeros when borrowed and must be so again
// when returned. The last of them writes the results to `host`, which is mapped into the GPU.
typedef struct readback_slot {
  void *device, *host;
} readback_slot;

// The slots of the call's device. After a failure, they must still be destroyed.
int readback_create(const backend_call *call);
void readback_destroy(const backend_call *call);

// Waits if all are in use.
readback_slot readback_borrow(const backend_call *call);
void readback_return(const backend_call *call, readback_slot slot);

#endif
