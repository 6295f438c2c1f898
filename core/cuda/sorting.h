// Folds and sorts points on the GPU, by counting or by radix.
#ifndef NUFFT_CORE_CUDA_SORTING_H
#define NUFFT_CORE_CUDA_SORTING_H

#include "core/cuda/tiling.h"

// Fills the arrays of `points`, and waits for that. The radix sort swaps some for others of the
// same size, so for it each must be an allocation of its own.
int sorting_run(const backend_call *call, const tiling_choice *choice, const points_layout *layout,
                tile_coordinates coordinates, tile_points *points, tile_findings *found);

// Allocates and fills the `rank` of sorted points, and waits for that.
int sorting_rank(const backend_call *call, tile_points *points);

#endif
