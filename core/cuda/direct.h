// The launcher of the direct sum.
#ifndef NUFFT_CORE_CUDA_DIRECT_H
#define NUFFT_CORE_CUDA_DIRECT_H

#include "core/cuda/queue.h"
#include "core/nufft/stages.h"

#ifdef __cplusplus
extern "C" {
#endif

// Each side's count must fit 31 bits.
cudaError_t direct_sum(const direct_shape *shape, const direct_arguments *arguments,
                       int multiprocessors, cuda_queue queue);

#ifdef __cplusplus
}
#endif
#endif
