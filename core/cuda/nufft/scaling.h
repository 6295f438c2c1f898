// The launcher for the search of core/operators/nufft/scaling.h.
#ifndef NUFFT_CORE_CUDA_NUFFT_SCALING_H
#define NUFFT_CORE_CUDA_NUFFT_SCALING_H

#include "core/cuda/runtime/queue.h"
#include "core/operators/nufft/scaling.h"

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t scaling_launch(const scale_search *search, cuda_queue queue);

#ifdef __cplusplus
}
#endif
#endif
