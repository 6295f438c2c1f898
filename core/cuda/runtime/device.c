// The CUDA back end's table: opening a GPU, and its copies and streams.
#include "core/cuda/runtime/device.h"

#include "core/cuda/nufft/sort/point_stats.h"
#include "core/cuda/runtime/memory.h"
#include "core/cuda/runtime/pinned_copy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int report(error_record *error, cudaError_t result, const char *doing) {
  if (result == cudaSuccess) return NUFFT_OK;
  cudaGetLastError(); // or the next launch would report it again
  int code = result == cudaErrorMemoryAllocation ? NUFFT_ERROR_MEMORY : NUFFT_ERROR_DEVICE;
  return error_raise(error, code, "CUDA failed while %s: %s", doing, cudaGetErrorString(result));
}

int cuda_check(const backend_call *call, cudaError_t result, const char *doing) {
  return report(call->error, result, doing);
}

static int attribute(enum cudaDeviceAttr which, int ordinal) {
  int value = 0;
  cudaDeviceGetAttribute(&value, which, ordinal);
  return value;
}

// Restoring a device with cudaSetDevice would create a context on one that was never used.
static int enter(void *opened) { return cuCtxPushCurrent(((const cuda_device *)opened)->context); }

static void leave(void *opened, int entered) {
  (void)opened;
  if (!entered) cuCtxPopCurrent(NULL);
}

static void close_device(void *opened) {
  cuda_device *device = opened;
  if (device->context) {
    int entered = enter(device);
    point_stats_ring_destroy(device->stats);
    cuda_memory_destroy(device->memory);
    leave(device, entered);
    cuDevicePrimaryCtxRelease(device->ordinal);
  }
  free(device);
}

static int open_device(int ordinal, void **opened, backend_info *info, error_record *error) {
  int count = 0;
  int status = report(error, cudaGetDeviceCount(&count), "counting the GPUs");
  if (status) return status;
  if (ordinal >= count)
    return error_raise(error, NUFFT_ERROR_DEVICE, "there is no cuda:%d; the GPUs are 0 to %d",
                       ordinal, count - 1);
  struct cudaDeviceProp card;
  status = report(error, cudaGetDeviceProperties(&card, ordinal), "reading the GPU's properties");
  if (status) return status;
  if (10 * card.major + card.minor < 75)
    return error_raise(error, NUFFT_ERROR_DEVICE,
                       "cuda:%d (%s) is sm_%d%d, but sm_75 is the oldest that works", ordinal,
                       card.name, card.major, card.minor);
  snprintf(info->description, sizeof info->description, "%.100s", card.name);
  info->memory_bytes = (int64_t)card.totalGlobalMem;

  cuda_device *device = malloc(sizeof *device);
  if (!device) return error_no_host_memory(error);
  // Memory moves on both edges of its clock, and a copy reaches about 85% of that peak.
  double transfers = 2e3 * attribute(cudaDevAttrMemoryClockRate, ordinal);
  const char *direct_sums = getenv("NUFFT_DIRECT_SUMS");
  *device = (cuda_device){
      .ordinal = ordinal,
      .sums_directly = !direct_sums || strcmp(direct_sums, "off") != 0,
      .reaches_pinned = card.canUseHostPointerForRegisteredMem,
      .multiprocessors = card.multiProcessorCount,
      .shared_bytes = (int)card.sharedMemPerBlockOptin,
      .cache_bytes = card.l2CacheSize,
      .clocks_per_second = 1e3 * attribute(cudaDevAttrClockRate, ordinal),
      .bytes_per_second = 0.85 * transfers * card.memoryBusWidth / 8,
      .double_penalty = attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal) / 2.0};
  // The driver's and the runtime's codes agree.
  status = report(error, (cudaError_t)cuDevicePrimaryCtxRetain(&device->context, ordinal),
                  "opening the GPU");
  if (!status) {
    int entered = enter(device);
    status = report(error, cuda_memory_create(ordinal, card.totalGlobalMem, &device->memory),
                    "creating a memory pool");
    if (!status)
      status = report(error, point_stats_ring_create(&device->stats), "pinning host memory");
    if (!status)
      status = report(error, tiles_probe(&device->overlapping),
                      "loading its kernels (was this build made for another card?)");
    leave(device, entered);
  }
  if (status)
    close_device(device);
  else
    *opened = device;
  return status;
}

static int copy(const backend_call *call, void *to, const void *from, int64_t bytes) {
  return cuda_check(call, cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDefault, call->stream),
                    "copying an array");
}

static int clear(const backend_call *call, void *memory, int64_t bytes) {
  return cuda_check(call, cudaMemsetAsync(memory, 0, (size_t)bytes, call->stream),
                    "clearing an array");
}

static int pin(const backend_call *call, void *memory, int64_t bytes) {
  return cuda_check(call, cudaHostRegister(memory, (size_t)bytes, cudaHostRegisterDefault),
                    "pinning host memory");
}

static int copy_pinned(const backend_call *call, void *to, const void *from, int64_t bytes) {
  const cuda_device *device = call->device;
  if (!device->reaches_pinned || bytes > PINNED_COPY_MAX_BYTES ||
      ((uintptr_t)to | (uintptr_t)from) % PINNED_COPY_ALIGNMENT != 0)
    return copy(call, to, from, bytes);
  return cuda_check(call, pinned_copy_launch(to, from, bytes, call->stream), "copying an array");
}

static void unpin(const backend_call *call, void *memory) {
  cuda_check(call, cudaHostUnregister(memory), "unpinning host memory");
}

static int stream_create(const backend_call *call, bool urgent, void **stream) {
  int lowest = 0, highest = 0;
  cudaDeviceGetStreamPriorityRange(&lowest, &highest);
  return cuda_check(call,
                    cudaStreamCreateWithPriority((cudaStream_t *)stream, cudaStreamNonBlocking,
                                                 urgent ? highest : lowest),
                    "creating a stream");
}

static void stream_destroy(const backend_call *call) { cudaStreamDestroy(call->stream); }

static int stream_wait(const backend_call *call) {
  return cuda_check(call, cudaStreamSynchronize(call->stream), "waiting for the GPU");
}

#define STAGES(NAME, name) .name = &cuda_##name##_stages,

const backend nufft_cuda_backend = {.open = open_device,
                                    .close = close_device,
                                    .enter = enter,
                                    .leave = leave,
                                    .allocate = cuda_allocate,
                                    .release = cuda_release,
                                    .copy = copy,
                                    .clear = clear,
                                    .pin = pin,
                                    .copy_pinned = copy_pinned,
                                    .unpin = unpin,
                                    .trim = cuda_trim,
                                    .stream_create = stream_create,
                                    .stream_destroy = stream_destroy,
                                    .stream_wait = stream_wait,
                                    JOB_OPERATORS(STAGES)};
