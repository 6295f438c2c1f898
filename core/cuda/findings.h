// Brings what kernels find out about points back to the host, with no allocation and no copy. A
// device has a ring of slots, and any thread may borrow one.
#ifndef NUFFT_CORE_CUDA_FINDINGS_H
#define NUFFT_CORE_CUDA_FINDINGS_H

#include "core/backend.h"
#include "core/cuda/tiles.h"

typedef struct findings_ring findings_ring;

cudaError_t findings_ring_create(findings_ring **ring);
void findings_ring_destroy(findings_ring *ring);

tile_findings_slot findings_borrow(const backend_call *call);

// Waits for the stream, and gives the slot back. It must follow every borrowing, after errors too.
// `published` says that a kernel has already moved the findings to the host.
cudaError_t findings_collect(const backend_call *call, tile_findings_slot slot, bool published,
                             tile_findings *found);

points_fault findings_fault(const tile_findings *found);
points_bounds findings_bounds(const tile_findings *found);

#endif
