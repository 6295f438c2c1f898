// The launcher for the `periods` stage of stages.h.
#ifndef NUFFT_CORE_CUDA_NUFFT_PERIODS_H
#define NUFFT_CORE_CUDA_NUFFT_PERIODS_H

#include "core/operators/nufft/stages.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t periods_run(const spectrum_shape *shape, bool summing, const stage_arguments *arguments,
                        cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
