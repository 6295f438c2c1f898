// The launchers for the stages of core/operators/linop/vectors.h.
#ifndef NUFFT_CORE_CUDA_LINOP_VECTORS_H
#define NUFFT_CORE_CUDA_LINOP_VECTORS_H

#include "core/operators/linop/vectors.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t vectors_run(const vector_work *work, cudaStream_t stream);
cudaError_t vectors_sum(const vector_work *work, vector_sum sum, double *sums, cudaStream_t stream);
cudaError_t vectors_raise_peaks(const vector_work *work, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
