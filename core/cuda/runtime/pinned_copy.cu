// Each thread moves 16 bytes, or the last few one by one. The bus bounds its speed, as it does a
// copy engine's. But a stream that stays on the multiprocessors is spared handing over to that
// engine and back, which takes longer than a short copy, and many streams can copy at once.
#include "core/cuda/runtime/common.cuh"
#include "core/cuda/runtime/pinned_copy.h"

__global__ static void pinned_copy(char *to, const char *from, int bytes) {
  int start = (int)item_index() * PINNED_COPY_ALIGNMENT;
  if (start + PINNED_COPY_ALIGNMENT <= bytes)
    *(uint4 *)(to + start) = *(const uint4 *)(from + start);
  else
    for (int i = start; i < bytes; i++) to[i] = from[i];
}

cudaError_t pinned_copy_launch(void *to, const void *from, int64_t bytes, cudaStream_t stream) {
  return launch_items(pinned_copy, blocks_for(bytes, PINNED_COPY_ALIGNMENT), {stream}, (char *)to,
                      (const char *)from, (int)bytes);
}
