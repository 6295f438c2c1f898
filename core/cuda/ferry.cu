// Each thread moves 16 bytes, or the last few one by one. The bus bounds its speed, as it does a
// copy engine's. But a stream that stays on the multiprocessors is spared handing over to that
// engine and back, which takes longer than a short copy, and many streams can copy at once.
#include "core/cuda/ferry.h"

constexpr int block_threads = 256;

__global__ static void ferry(char *to, const char *from, int bytes) {
  int start = (blockIdx.x * block_threads + threadIdx.x) * FERRY_ALIGNMENT;
  if (start + FERRY_ALIGNMENT <= bytes)
    *(uint4 *)(to + start) = *(const uint4 *)(from + start);
  else
    for (int i = start; i < bytes; i++) to[i] = from[i];
}

cudaError_t ferry_copy(void *to, const void *from, int64_t bytes, cudaStream_t stream) {
  constexpr int block_bytes = block_threads * FERRY_ALIGNMENT;
  int blocks = (int)((bytes + block_bytes - 1) / block_bytes);
  ferry<<<blocks, block_threads, 0, stream>>>((char *)to, (const char *)from, (int)bytes);
  return cudaGetLastError();
}
