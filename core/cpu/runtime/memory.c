#include "core/cpu/runtime/memory.h"

#include "core/base/fork_lock.h"
#include "core/cpu/runtime/threads.h"
#include "core/engine/backend.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

FORK_LOCK(stores)

// Eight sizes an octave, so that similar jobs ask for the same blocks.
static int64_t block_bytes(int64_t bytes) {
  return round_up(bytes, larger(HUGE_PAGE_BYTES, (int64_t)1 << (ilogb((double)bytes) - 3)));
}

// The caller holds the lock.
static void *remove_spare(memory_store *store, int index) {
  memory_block block = store->spares[index];
  store->count--;
  store->bytes -= block.bytes;
  memmove(store->spares + index, store->spares + index + 1, (store->count - index) * sizeof block);
  return block.data;
}

static void *take_spare(memory_store *store, int64_t bytes) {
  void *data = NULL;
  lock_stores();
  for (int index = store->count - 1; !data && index >= 0; index--)
    if (store->spares[index].bytes == bytes) data = remove_spare(store, index);
  unlock_stores();
  return data;
}

void memory_drop_spares(memory_store *store) {
  lock_stores();
  while (store->count > 0) free(remove_spare(store, 0));
  unlock_stores();
}

void *memory_allocate(memory_store *store, int64_t bytes) {
  if (bytes < HUGE_PAGE_BYTES) {
    void *small = NULL;
    return posix_memalign(&small, BACKEND_ALIGNMENT, bytes) == 0 ? small : NULL;
  }
  bytes = block_bytes(bytes);
  void *data = take_spare(store, bytes);
  if (data) return data;
  data = aligned_alloc(HUGE_PAGE_BYTES, bytes);
  if (!data) {
    memory_drop_spares(store);
    data = aligned_alloc(HUGE_PAGE_BYTES, bytes);
  }
  // Huge pages make the first touch several times cheaper, and spare the TLB in strided passes.
  if (data) (void)madvise(data, bytes, MADV_HUGEPAGE);
  return data;
}

void memory_release(memory_store *store, void *data, int64_t bytes) {
  if (bytes < HUGE_PAGE_BYTES || bytes > MEMORY_SPARE_BYTES || store->keeps_none) {
    free(data);
    return;
  }
  memory_block block = {data, block_bytes(bytes)};
  (void)madvise(block.data, block.bytes, MADV_FREE);
  lock_stores();
  while (store->count == MEMORY_SPARE_BLOCKS || store->bytes + block.bytes > MEMORY_SPARE_BYTES)
    free(remove_spare(store, 0));
  store->spares[store->count++] = block;
  store->bytes += block.bytes;
  unlock_stores();
}
