// The launchers for the stages of core/operators/nufft/vectors.h.
#ifndef NUFFT_CORE_CUDA_NUFFT_VECTORS_H
#define NUFFT_CORE_CUDA_NUFFT_VECTORS_H

#include "core/operators/nufft/vectors.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t vectors_run(const vector_work *work, cudaStream_t stream);
cudaError_t vectors_dots(const vector_work *work, double *sums, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
