// The pool takes almost as long as a launch to lend a block and take it back, which is a tenth of a
// small transform. So a few small blocks wait beside it for the next request on the same stream,
// whose order makes them safe to reuse.
#include "core/cuda/runtime/memory.h"

#include "core/cuda/runtime/device.h"

#include <pthread.h>
#include <stdlib.h>

enum { SPARES = 32, SPARE_MAX_BYTES = 2 << 20 };

typedef struct spare {
  void *block; // NULL in an empty place
  int64_t bytes;
  unsigned long long stream; // its id, since a handle can be reused or mean one stream a thread
} spare;

struct cuda_memory {
  cudaMemPool_t pool;
  pthread_mutex_t lock;
  spare spares[SPARES];
  unsigned turn; // where the search for a place starts
};

// The pool keeps freed memory for the next job, up to an eighth of the card. Beyond that, it goes
// back to the card's other users at the next synchronisation.
cudaError_t cuda_memory_create(int ordinal, size_t card_bytes, cuda_memory **memory) {
  cuda_memory *made = *memory = calloc(1, sizeof *made);
  if (!made) return cudaErrorMemoryAllocation;
  pthread_mutex_init(&made->lock, NULL);
  struct cudaMemPoolProps properties = {
      .allocType = cudaMemAllocationTypePinned,
      .location = {.type = cudaMemLocationTypeDevice, .id = ordinal}};
  uint64_t kept = card_bytes / 8;
  cudaError_t result = cudaMemPoolCreate(&made->pool, &properties);
  if (result) return result;
  return cudaMemPoolSetAttribute(made->pool, cudaMemPoolAttrReleaseThreshold, &kept);
}

// The spares' streams may be gone, so this waits for the whole device.
static cudaError_t free_spares(cuda_memory *memory) {
  spare taken[SPARES];
  pthread_mutex_lock(&memory->lock);
  for (int i = 0; i < SPARES; i++) {
    taken[i] = memory->spares[i];
    memory->spares[i].block = NULL;
  }
  pthread_mutex_unlock(&memory->lock);
  cudaError_t result = cudaDeviceSynchronize();
  for (int i = 0; i < SPARES; i++)
    if (taken[i].block) cudaFree(taken[i].block);
  return result;
}

void cuda_memory_destroy(cuda_memory *memory) {
  if (!memory) return;
  free_spares(memory);
  if (memory->pool) cudaMemPoolDestroy(memory->pool);
  pthread_mutex_destroy(&memory->lock);
  free(memory);
}

static cuda_memory *memory_of(const backend_call *call) {
  return ((const cuda_device *)call->device)->memory;
}

// Fills in the stream, or says that the block is not one to keep. A captured graph must own its
// blocks.
static bool may_keep(const backend_call *call, spare *request) {
  if (request->bytes > SPARE_MAX_BYTES) return false;
  enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  return !cudaStreamIsCapturing(call->stream, &capture) && capture == cudaStreamCaptureStatusNone &&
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
  spare *place = NULL;
  pthread_mutex_lock(&memory->lock);
  memory->turn++;
  for (unsigned i = 0; i < SPARES && (!place || place->block); i++) {
    spare *kept = &memory->spares[(memory->turn + i) % SPARES];
    if (!kept->block || (!place && kept->stream == offered.stream)) place = kept;
  }
  void *left_over = place ? place->block : offered.block;
  if (place) *place = offered;
  pthread_mutex_unlock(&memory->lock);
  return left_over;
}

int cuda_allocate(const backend_call *call, int64_t bytes, void **block) {
  cuda_memory *memory = memory_of(call);
  spare wanted = {.bytes = bytes};
  *block = may_keep(call, &wanted) ? take_spare(memory, wanted) : NULL;
  if (*block) return NUFFT_OK;
  cudaError_t result = cudaMallocFromPoolAsync(block, (size_t)bytes, memory->pool, call->stream);
  int status = cuda_check(call, result, "allocating memory");
  if (status != NUFFT_ERROR_MEMORY) return status;
  *block = NULL;
  size_t free_bytes = 0, total_bytes = 0;
  cudaMemGetInfo(&free_bytes, &total_bytes);
  return error_raise(call->error, NUFFT_ERROR_MEMORY,
                     "the job needs %s more memory on cuda:%d, which has %s free",
                     format_bytes((double)bytes).text, ((const cuda_device *)call->device)->ordinal,
                     format_bytes((double)free_bytes).text);
}

void cuda_release(const backend_call *call, void *block, int64_t bytes) {
  spare offered = {.block = block, .bytes = bytes};
  if (may_keep(call, &offered)) block = keep_spare(memory_of(call), offered);
  if (block) cudaFreeAsync(block, call->stream);
}

// The pool lets go only of blocks whose release the host has seen complete.
void cuda_trim(const backend_call *call) {
  cuda_memory *memory = memory_of(call);
  cudaError_t result = free_spares(memory);
  cuda_check(call, result ? result : cudaMemPoolTrimTo(memory->pool, 0), "returning memory");
}
