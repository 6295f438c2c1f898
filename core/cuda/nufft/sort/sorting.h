// Folds and sorts points on the GPU, by counting, by partitioning or by radix.
#ifndef NUFFT_CORE_CUDA_NUFFT_SORT_SORTING_H
#define NUFFT_CORE_CUDA_NUFFT_SORT_SORTING_H

#include "core/cuda/nufft/tiling.h"

// Fills the arrays of `points`, and waits for that. The radix sort swaps some for others of the
// same size, so for it each must be an allocation of its own. `*rank` starts as NULL. A partition
// makes the rank on the way, if the choice is to gather; it must be released after an error too.
int sorting_run(const backend_call *call, const tiling_choice *choice, const points_layout *layout,
                tile_coordinates coordinates, tile_points *points, uint32_t **rank,
                point_stats *found);

// Each allocates and fills that array of tile_points, and waits. It must be released after an
// error.
int sorting_rank(const backend_call *call, const tile_points *points, uint32_t **rank);
int sorting_second_order(const backend_call *call, const tile_points *points, int sort_window_shift,
                         uint32_t **second_order);

#endif
