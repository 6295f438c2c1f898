#include "core/cuda/findings.h"

#include "core/cuda/device.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// More than the threads that set points at once; any beyond that wait their turn.
enum { SLOTS = 512 };

struct findings_ring {
  tile_findings *device, *host;
  atomic_bool borrowed[SLOTS];
};

cudaError_t findings_ring_create(findings_ring **ring) {
  findings_ring *made = *ring = calloc(1, sizeof *made);
  if (!made) return cudaErrorMemoryAllocation;
  size_t bytes = SLOTS * sizeof(tile_findings);
  cudaError_t result = cudaHostAlloc((void **)&made->host, bytes, cudaHostAllocMapped);
  if (!result) result = cudaMalloc((void **)&made->device, bytes);
  if (!result) result = cudaMemsetAsync(made->device, 0, bytes, cudaStreamPerThread);
  return result ? result : cudaStreamSynchronize(cudaStreamPerThread);
}

void findings_ring_destroy(findings_ring *ring) {
  if (!ring) return;
  cudaFreeHost(ring->host);
  cudaFree(ring->device);
  free(ring);
}

static findings_ring *ring_of(const backend_call *call) {
  return ((const cuda_device *)call->device)->findings;
}

tile_findings_slot findings_borrow(const backend_call *call) {
  findings_ring *ring = ring_of(call);
  for (;; sched_yield())
    for (int slot = 0; slot < SLOTS; slot++)
      if (!atomic_exchange(&ring->borrowed[slot], true))
        return (tile_findings_slot){&ring->device[slot], &ring->host[slot]};
}

cudaError_t findings_collect(const backend_call *call, tile_findings_slot slot, bool published,
                             tile_findings *found) {
  cudaError_t result = published ? cudaSuccess : tiles_publish(slot, call->stream);
  if (!result) result = cudaStreamSynchronize(call->stream);
  *found = result ? (tile_findings){0} : *slot.host;
  findings_ring *ring = ring_of(call);
  ring->borrowed[slot.host - ring->host] = false;
  return result;
}

points_fault findings_fault(const tile_findings *found) {
  if (!found->not_fault) return (points_fault){.index = -1};
  return (points_fault){(int)(~found->not_fault >> 32), (uint32_t)~found->not_fault};
}

static double from_ordered_bits(unsigned long long bits) {
  double value = 0;
  bits = tiles_ordered_bits(bits, true);
  memcpy(&value, &bits, sizeof value);
  return value;
}

points_bounds findings_bounds(const tile_findings *found) {
  points_bounds bounds = {.fault = findings_fault(found)};
  for (int axis = 0; axis < 3; axis++) {
    bounds.lowest[axis] = -from_ordered_bits(found->negated_lowest[axis]);
    bounds.highest[axis] = from_ordered_bits(found->highest[axis]);
  }
  return bounds;
}
