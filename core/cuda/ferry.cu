// Each thread moves 16 bytes, or the last few one by one. The bus bounds its speed, as it does a
// copy engine's. But a stream that stays on the multiprocessors is spared handing over to that
// engine and back, which takes longer than a short copy, and many streams can copy at once.
#include "core/cuda/common.cuh"
#include "core/cuda/ferry.h"

__global__ static void ferry(char *to, const char *from, int bytes) {
  int start = (int)item_index() * FERRY_ALIGNMENT;
  if (start + FERRY_ALIGNMENT <= bytes)
    *(uint4 *)(to + start) = *(const uint4 *)(from + start);
  else
    for (int i = start; i < bytes; i++) to[i] = from[i];
}

cudaError_t ferry_copy(void *to, const void *from, int64_t bytes, cudaStream_t stream) {
  return launch_items(ferry, blocks_for(bytes, FERRY_ALIGNMENT), {stream}, (char *)to,
                      (const char *)from, (int)bytes);
}
