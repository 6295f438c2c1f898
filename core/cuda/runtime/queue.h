// Where launchers put their kernels.
#ifndef NUFFT_CORE_CUDA_RUNTIME_QUEUE_H
#define NUFFT_CORE_CUDA_RUNTIME_QUEUE_H

#include <cuda_runtime_api.h>
#include <stdbool.h>

typedef struct cuda_queue {
  cudaStream_t stream;
  // A kernel may start before the one ahead of it ends, which hides the launch. It must then call
  // await_earlier_kernels. Needs code built for sm_90 or later.
  bool overlapping;
} cuda_queue;

#endif
