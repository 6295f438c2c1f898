// The launchers for the stage of core/nufft/ragged_point.h.
#ifndef NUFFT_CORE_CUDA_RAGGED_H
#define NUFFT_CORE_CUDA_RAGGED_H

#include "core/nufft/ragged_point.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

// The shared memory for one set's sums. Those of carried doubles are not kept there.
static inline int64_t ragged_whole_bytes(const ragged_shape *shape) {
  const points_shape *points = &shape->points;
  if (shape->carried && !points->single) return INT64_MAX;
  return stage_volume(points->cells) * stage_complex_bytes(points->single && !shape->carried);
}

// With a block for each set, or with the points shared evenly.
cudaError_t ragged_spread_whole(const ragged_work *work, int shared_limit, cudaStream_t stream);
cudaError_t ragged_spread(const ragged_work *work, cudaStream_t stream);

cudaError_t ragged_interpolate(const ragged_work *work, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
