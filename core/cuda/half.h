// The launcher for the stage of core/nufft/half_mode.h.
#ifndef NUFFT_CORE_CUDA_HALF_H
#define NUFFT_CORE_CUDA_HALF_H

#include "core/cuda/queue.h"
#include "core/nufft/half_mode.h"

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t half_launch(const half_work *work, cuda_queue queue);

#ifdef __cplusplus
}
#endif
#endif
