// The launcher of the direct sum.
#ifndef NUFFT_CORE_CUDA_NUFFT_DIRECT_SUM_H
#define NUFFT_CORE_CUDA_NUFFT_DIRECT_SUM_H

#include "core/cuda/runtime/queue.h"
#include "core/operators/nufft/stages.h"

#ifdef __cplusplus
extern "C" {
#endif

// Each side's count must fit 31 bits.
cudaError_t direct_sum(const direct_sum_shape *shape, const direct_sum_arguments *arguments,
                       int multiprocessors, cuda_queue queue);

#ifdef __cplusplus
}
#endif
#endif
