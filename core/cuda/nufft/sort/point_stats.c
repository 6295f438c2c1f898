#include "core/cuda/nufft/sort/point_stats.h"

#include "core/cuda/runtime/device.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// More than the threads that set points at once; any beyond that wait their turn.
enum { SLOTS = 512 };

struct point_stats_ring {
  point_stats *device, *host;
  atomic_bool borrowed[SLOTS];
};

cudaError_t point_stats_ring_create(point_stats_ring **ring) {
  point_stats_ring *made = *ring = calloc(1, sizeof *made);
  if (!made) return cudaErrorMemoryAllocation;
  size_t bytes = SLOTS * sizeof(point_stats);
  cudaError_t result = cudaHostAlloc((void **)&made->host, bytes, cudaHostAllocMapped);
  if (!result) result = cudaMalloc((void **)&made->device, bytes);
  if (!result) result = cudaMemsetAsync(made->device, 0, bytes, cudaStreamPerThread);
  return result ? result : cudaStreamSynchronize(cudaStreamPerThread);
}

void point_stats_ring_destroy(point_stats_ring *ring) {
  if (!ring) return;
  cudaFreeHost(ring->host);
  cudaFree(ring->device);
  free(ring);
}

static point_stats_ring *ring_of(const backend_call *call) {
  return ((const cuda_device *)call->device)->stats;
}

point_stats_slot point_stats_borrow(const backend_call *call) {
  point_stats_ring *ring = ring_of(call);
  for (;; sched_yield())
    for (int slot = 0; slot < SLOTS; slot++)
      if (!atomic_exchange(&ring->borrowed[slot], true))
        return (point_stats_slot){&ring->device[slot], &ring->host[slot]};
}

cudaError_t point_stats_collect(const backend_call *call, point_stats_slot slot, bool published,
                                point_stats *found) {
  cudaError_t result = published ? cudaSuccess : tiles_publish(slot, call->stream);
  if (!result) result = cudaStreamSynchronize(call->stream);
  *found = result ? (point_stats){0} : *slot.host;
  point_stats_ring *ring = ring_of(call);
  ring->borrowed[slot.host - ring->host] = false;
  return result;
}

points_fault point_stats_fault(const point_stats *found) {
  if (!found->not_fault) return (points_fault){.index = -1};
  return (points_fault){(int)(~found->not_fault >> 32), (uint32_t)~found->not_fault};
}

static double from_ordered_bits(unsigned long long bits) {
  double value = 0;
  bits = tiles_ordered_bits(bits, true);
  memcpy(&value, &bits, sizeof value);
  return value;
}

points_bounds point_stats_bounds(const point_stats *found) {
  points_bounds bounds = {.fault = point_stats_fault(found)};
  for (int axis = 0; axis < 3; axis++) {
    bounds.lowest[axis] = -from_ordered_bits(found->negated_lowest[axis]);
    bounds.highest[axis] = from_ordered_bits(found->highest[axis]);
  }
  return bounds;
}
