// Host memory for the engine. Fresh pages can cost a third of a one-shot, so the last few large
// blocks are kept for reuse. The system may take their pages back whenever it is short of memory.
// Any thread may allocate and release. A store owns only the blocks released to it.
#ifndef NUFFT_CORE_CPU_RUNTIME_MEMORY_H
#define NUFFT_CORE_CPU_RUNTIME_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

enum { MEMORY_SPARE_BLOCKS = 8, MEMORY_SPARE_BYTES = 1 << 30 };

typedef struct memory_block {
  void *data;
  int64_t bytes;
} memory_block;

// Empty when zeroed.
typedef struct memory_store {
  memory_block spares[MEMORY_SPARE_BLOCKS]; // oldest first
  bool keeps_none;
  int count;
  int64_t bytes;
} memory_store;

// Aligned to BACKEND_ALIGNMENT, and not cleared. NULL if the system refuses.
void *memory_allocate(memory_store *store, int64_t bytes);

// `bytes` is what was asked for.
void memory_release(memory_store *store, void *data, int64_t bytes);

void memory_drop_spares(memory_store *store);

#endif
