#include "core/cuda/nufft/sort/point_stats.h"

#include "core/cuda/runtime/readback.h"

#include <string.h>

_Static_assert(sizeof(point_stats) <= READBACK_BYTES, "the statistics fit in a slot");

point_stats_slot point_stats_borrow(const backend_call *call) {
  readback_slot slot = readback_borrow(call);
  return (point_stats_slot){slot.device, slot.host};
}

cudaError_t point_stats_collect(const backend_call *call, point_stats_slot slot, bool published,
                                point_stats *found) {
  cudaError_t result = published ? cudaSuccess : tiles_publish(slot, call->stream);
  if (!result) result = cudaStreamSynchronize(call->stream);
  *found = result ? (point_stats){0} : *slot.host;
  readback_return(call, (readback_slot){slot.device, slot.host});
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
