// Brings the statistics that kernels gather about points back to the host, through one of the
// device's readback slots. Any thread may borrow one.
#ifndef NUFFT_CORE_CUDA_NUFFT_SORT_POINT_STATS_H
#define NUFFT_CORE_CUDA_NUFFT_SORT_POINT_STATS_H

#include "core/cuda/nufft/tiles.h"
#include "core/engine/backend.h"

point_stats_slot point_stats_borrow(const backend_call *call);

// Waits for the stream, and gives the slot back. It must follow every borrowing, after errors too.
// `published` says that a kernel has already moved the statistics to the host.
cudaError_t point_stats_collect(const backend_call *call, point_stats_slot slot, bool published,
                                point_stats *found);

points_fault point_stats_fault(const point_stats *found);
points_bounds point_stats_bounds(const point_stats *found);

#endif
