// The launcher for the stage of core/operators/nufft/half_spectrum_mode.h.
#ifndef NUFFT_CORE_CUDA_NUFFT_HALF_SPECTRUM_H
#define NUFFT_CORE_CUDA_NUFFT_HALF_SPECTRUM_H

#include "core/cuda/runtime/queue.h"
#include "core/operators/nufft/half_spectrum_mode.h"

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t half_spectrum_launch(const half_spectrum_work *work, cuda_queue queue);

#ifdef __cplusplus
}
#endif
#endif
