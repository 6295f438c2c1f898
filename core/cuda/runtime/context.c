#include "core/cuda/runtime/context.h"

#include "core/cuda/runtime/device.h"

// The bits of a call's `entry`.
enum { PUSHED = 1, FROM_OTHER_CONTEXT = 2 };

// Asking for the id takes about 10 ns.
static CUresult notice_reset(cuda_device *device) {
  unsigned long long id = 0;
  CUresult result = cuCtxGetId(device->context, &id);
  if (result == CUDA_SUCCESS && id != device->context_id) device->was_reset = true;
  if (result != CUDA_ERROR_CONTEXT_IS_DESTROYED) return result;
  device->was_reset = true;
  // Freeing a pool's memory needs a context. Retaining the primary one starts it again, under the
  // same handle, and the reference that we took at first keeps it alive.
  CUcontext same = NULL;
  result = cuDevicePrimaryCtxRetain(&same, device->ordinal);
  return result ? result : cuDevicePrimaryCtxRelease(device->ordinal);
}

static bool has_other_context(const cuda_device *device) {
  CUcontext current = NULL;
  CUdevice ordinal = 0;
  return !cuCtxGetCurrent(&current) && current && current != device->context &&
         !cuCtxGetDevice(&ordinal) && ordinal == device->ordinal;
}

// The driver's and the runtime's codes agree.
int cuda_enter(backend_call *call) {
  cuda_device *device = call->device;
  CUresult result = notice_reset(device);
  // Another context's streams cannot take our kernels, and do not wait for them. So the call waits
  // for all of that context's work, and ends only when its own is complete.
  bool other = !result && has_other_context(device);
  if (other) result = cuCtxSynchronize();
  if (other || device->was_reset) call->stream = NULL;
  // Restoring a device with cudaSetDevice would create a context on one that was never used.
  CUresult pushed = cuCtxPushCurrent(device->context);
  call->entry = pushed ? 0 : PUSHED | (other ? FROM_OTHER_CONTEXT : 0);
  if (device->was_reset)
    return error_refuse(call->error, NUFFT_ERROR_LOST, "device",
                        "cuda:%d was reset, and what was made on it before is gone; set the plan's "
                        "points again or, with an engine of your own, make a new engine",
                        device->ordinal);
  return cuda_check(call, (cudaError_t)(result ? result : pushed), "entering the GPU's context");
}

void cuda_leave(const backend_call *call) {
  if (call->entry & FROM_OTHER_CONTEXT) cuCtxSynchronize();
  if (call->entry & PUSHED) cuCtxPopCurrent(NULL);
}
