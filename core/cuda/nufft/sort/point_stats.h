// Brings what kernels find out about points back to the host, with no allocation and no copy. A
// device has a ring of slots, and any thread may borrow one.
#ifndef NUFFT_CORE_CUDA_NUFFT_SORT_POINT_STATS_H
#define NUFFT_CORE_CUDA_NUFFT_SORT_POINT_STATS_H

#include "core/cuda/nufft/tiles.h"
#include "core/engine/backend.h"

typedef struct point_stats_ring point_stats_ring;

cudaError_t point_stats_ring_create(point_stats_ring **ring);
void point_stats_ring_destroy(point_stats_ring *ring);

point_stats_slot point_stats_borrow(const backend_call *call);

// Waits for the stream, and gives the slot back. It must follow every borrowing, after errors too.
// `published` says that a kernel has already moved the findings to the host.
cudaError_t point_stats_collect(const backend_call *call, point_stats_slot slot, bool published,
                                point_stats *found);

points_fault point_stats_fault(const point_stats *found);
points_bounds point_stats_bounds(const point_stats *found);

#endif
