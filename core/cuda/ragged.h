// The launcher for the stage of core/nufft/ragged_point.h.
#ifndef NUFFT_CORE_CUDA_RAGGED_H
#define NUFFT_CORE_CUDA_RAGGED_H

#include "core/nufft/ragged_point.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t ragged_launch(const ragged_work *work, bool spreading, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
