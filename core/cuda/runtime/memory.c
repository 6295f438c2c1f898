// The pool takes almost as long as a launch to lend a block and take it back, which is a tenth of a
// small transform. So a few small blocks wait beside it for the next request on the same stream,
// whose order makes them safe to reuse.
//
// Some GPUs, such as virtual ones, have no pools. Blocks then come from cudaMalloc, and freeing one
// waits for the device, so larger blocks are kept too.
#include "core/cuda/runtime/memory.h"

#include "core/cuda/runtime/device.h"

#include <pthread.h>
#include <stdlib.h>

enum { SPARES = 32, POOLED_SPARE_MAX_BYTES = 2 << 20 };

typedef struct spare {
  void *block; // NULL in an empty entry
  int64_t bytes;
  unsigned long long stream; // its id, since a handle can be reused or mean one stream a thread
} spare;

typedef struct cuda_memory {
  cudaMemPool_t pool; // NULL if there is none
  int64_t spare_max_bytes;
  pthread_mutex_t lock;
  spare spares[SPARES];
  unsigned turn; // where the search for an entry starts
} cuda_memory;

static cuda_memory *memory_of(const backend_call *call) {
  return ((const cuda_device *)call->device)->memory;
}

// Freed memory is kept for the next job, up to an eighth of the card. Beyond that, it goes back to
// the card's other users: from a pool, at the next synchronisation.
int cuda_memory_create(const backend_call *call, int64_t card_bytes, bool pooled) {
  cuda_device *device = call->device;
  cuda_memory *memory = device->memory = calloc(1, sizeof *memory);
  if (!memory) return error_no_host_memory(call->error);
  pthread_mutex_init(&memory->lock, NULL);
  int64_t kept = card_bytes / 8;
  memory->spare_max_bytes = pooled ? POOLED_SPARE_MAX_BYTES : kept / SPARES;
  if (!pooled) return NUFFT_OK;
  struct cudaMemPoolProps properties = {
      .allocType = cudaMemAllocationTypePinned,
      .location = {.type = cudaMemLocationTypeDevice, .id = device->ordinal}};
  cudaError_t result = cudaMemPoolCreate(&memory->pool, &properties);
  if (!result)
    result = cudaMemPoolSetAttribute(memory->pool, cudaMemPoolAttrReleaseThreshold, &kept);
  return cuda_check(call, result, "creating a memory pool");
}

// For a block that no work still uses. Only a pool's blocks outlive a reset.
static void free_idle(const backend_call *call, void *block) {
  if (block && (memory_of(call)->pool || !cuda_was_reset(call))) cudaFree(block);
}

// The spares' streams may be gone, so this waits for the whole device.
static cudaError_t free_spares(const backend_call *call) {
  cuda_memory *memory = memory_of(call);
  spare taken[SPARES];
  pthread_mutex_lock(&memory->lock);
  for (int i = 0; i < SPARES; i++) {
    taken[i] = memory->spares[i];
    memory->spares[i].block = NULL;
  }
  pthread_mutex_unlock(&memory->lock);
  cudaError_t result = cuda_was_reset(call) ? cudaSuccess : cudaDeviceSynchronize();
  for (int i = 0; i < SPARES; i++) free_idle(call, taken[i].block);
  return result;
}

void cuda_memory_destroy(const backend_call *call) {
  cuda_memory *memory = memory_of(call);
  if (!memory) return;
  free_spares(call);
  if (memory->pool) cudaMemPoolDestroy(memory->pool);
  pthread_mutex_destroy(&memory->lock);
  free(memory);
}

static bool is_capturing(const backend_call *call) {
  enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  cudaError_t result = cudaStreamIsCapturing(call->stream, &capture);
  return result ? result == cudaErrorStreamCaptureImplicit : capture != cudaStreamCaptureStatusNone;
}

// Fills in the stream, or says that the block is not one to keep. A captured graph must own its
// blocks.
static bool may_keep(const backend_call *call, spare *request) {
  return request->bytes <= memory_of(call)->spare_max_bytes && !is_capturing(call) &&
         !cudaStreamGetId(call->stream, &request->stream);
}

static void *take_spare(cuda_memory *memory, spare wanted) {
  void *block = NULL;
  pthread_mutex_lock(&memory->lock);
  for (spare *kept = memory->spares; kept < memory->spares + SPARES && !block; kept++) {
    if (kept->stream != wanted.stream || kept->bytes != wanted.bytes) continue;
    block = kept->block;
    kept->block = NULL;
  }
  pthread_mutex_unlock(&memory->lock);
  return block;
}

// Returns the block that is left over, if any: an earlier one of this stream, or the one offered.
static void *keep_spare(cuda_memory *memory, spare offered) {
  spare *entry = NULL;
  pthread_mutex_lock(&memory->lock);
  memory->turn++;
  for (unsigned i = 0; i < SPARES && (!entry || entry->block); i++) {
    spare *kept = &memory->spares[(memory->turn + i) % SPARES];
    if (!kept->block || (!entry && kept->stream == offered.stream)) entry = kept;
  }
  void *left_over = entry ? entry->block : offered.block;
  if (entry) *entry = offered;
  pthread_mutex_unlock(&memory->lock);
  return left_over;
}

static cudaError_t allocate_new(const backend_call *call, size_t bytes, void **block) {
  cudaMemPool_t pool = memory_of(call)->pool;
  if (pool) return cudaMallocFromPoolAsync(block, bytes, pool, call->stream);
  cudaError_t result = cudaMalloc(block, bytes);
  if (result != cudaErrorMemoryAllocation) return result;
  cudaGetLastError();
  free_spares(call);
  return cudaMalloc(block, bytes);
}

int cuda_allocate(const backend_call *call, int64_t bytes, void **block) {
  cuda_memory *memory = memory_of(call);
  int ordinal = ((const cuda_device *)call->device)->ordinal;
  spare wanted = {.bytes = bytes};
  *block = may_keep(call, &wanted) ? take_spare(memory, wanted) : NULL;
  if (!memory->pool && is_capturing(call))
    return error_raise(call->error, NUFFT_ERROR_DEVICE,
                       "cuda:%d has no memory pools, so a graph cannot capture a call that "
                       "allocates; capture a plan of <nufft_core.h>",
                       ordinal);
  int status =
      *block ? NUFFT_OK
             : cuda_check(call, allocate_new(call, (size_t)bytes, block), "allocating memory");
  if (status != NUFFT_ERROR_MEMORY) return status;
  *block = NULL;
  size_t free_bytes = 0, total_bytes = 0;
  cudaMemGetInfo(&free_bytes, &total_bytes);
  return error_raise(
      call->error, NUFFT_ERROR_MEMORY, "the job needs %s more memory on cuda:%d, which has %s free",
      format_bytes((double)bytes).text, ordinal, format_bytes((double)free_bytes).text);
}

void cuda_release(const backend_call *call, void *block, int64_t bytes) {
  if (cuda_was_reset(call)) {
    free_idle(call, block);
    return;
  }
  cuda_memory *memory = memory_of(call);
  spare offered = {.block = block, .bytes = bytes};
  if (may_keep(call, &offered)) block = keep_spare(memory, offered);
  if (!block) return;
  if (memory->pool) {
    cudaFreeAsync(block, call->stream);
  } else {
    cudaStreamSynchronize(call->stream);
    cudaFree(block);
  }
}

// The pool lets go only of blocks whose release the host has seen complete.
void cuda_trim(const backend_call *call) {
  cudaMemPool_t pool = memory_of(call)->pool;
  cudaError_t result = free_spares(call);
  if (!result && pool) result = cudaMemPoolTrimTo(pool, 0);
  cuda_check(call, result, "returning memory");
}
