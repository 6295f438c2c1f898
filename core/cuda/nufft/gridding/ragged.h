// The launchers for the stage of core/operators/nufft/ragged_point.h.
#ifndef NUFFT_CORE_CUDA_NUFFT_GRIDDING_RAGGED_H
#define NUFFT_CORE_CUDA_NUFFT_GRIDDING_RAGGED_H

#include "core/operators/nufft/ragged_point.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

// ---- ragged.cu ----

cudaError_t ragged_spread(const ragged_work *work, cudaStream_t stream);
cudaError_t ragged_interpolate(const ragged_work *work, cudaStream_t stream);

// ---- ragged_1d.cu ----

enum { RAGGED_SEGMENT_REALS = 4096 };

// In 1D, with a block for each segment of each grid. Double precision must not be `carried`.
cudaError_t ragged_spread_1d(const ragged_work *work, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
