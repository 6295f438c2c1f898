// Predicted seconds for the CUDA back end's stages. The constants are fitted to an H100, and scale
// with the clock, the number of multiprocessors, the bandwidth and the speed of double precision.
// These are columns of nufft_stages, which describes them.
#ifndef NUFFT_CORE_CUDA_NUFFT_COST_H
#define NUFFT_CORE_CUDA_NUFFT_COST_H

#include "core/cuda/nufft/gridding/ragged.h"
#include "core/cuda/nufft/tiling.h"

// Fills `choice`, and returns its seconds for one vector, or INFINITY if there is no tiling.
double cuda_cheapest_tiling(const cuda_device *device, const points_shape *shape,
                            tiling_choice *choice);

double cuda_points_cost(const void *device, const points_shape *shape);
double cuda_spectrum_cost(const void *device, const spectrum_shape *shape, int64_t vectors);

// Whether small sets are spread quicker by segments.
bool cuda_ragged_spreads_by_segments(const void *device, const ragged_shape *shape);
double cuda_ragged_cost(const void *device, const ragged_shape *shape);
double cuda_sorting_cost(const void *device, const points_shape *shape);

double cuda_direct_sum_cost(const void *opened, const direct_sum_shape *shape, int64_t vectors);

#endif
