#include "core/cuda/points.h"

#include "core/cuda/tiling.h"

#include <stdlib.h>
#include <string.h>

typedef struct cuda_points {
  tile_points arrays;
  tiling_choice choice;
  const nufft_kernel *kernel;
  uint32_t *rank; // each of the caller's points' position in sorted order, if `choice.gathered`
} cuda_points;

static int64_t real_bytes(const cuda_points *points) {
  return stage_complex_bytes(points->choice.tiling.single) / 2;
}

static int64_t index_bytes(const cuda_points *points) {
  return (int64_t)sizeof(uint32_t) * points->choice.tiling.count;
}

static int64_t place_bytes(const cuda_points *points) {
  return real_bytes(points) * points->choice.tiling.dim * points->choice.tiling.count;
}

static int64_t factor_bytes(const cuda_points *points) {
  return real_bytes(points) * points->arrays.factor_reals * points->choice.tiling.count;
}

static int allocate_indices(const backend_call *call, const cuda_points *points, uint32_t **array) {
  return call->allocate(call, index_bytes(points), (void **)array);
}

static int start_findings(const backend_call *call, tile_findings **findings) {
  int status = call->allocate(call, sizeof **findings, (void **)findings);
  if (status) return status;
  return cuda_check(call, cudaMemsetAsync(*findings, 0xff, sizeof **findings, call->stream),
                    "checking the points");
}

// Waits for the stream.
static int read_findings(const backend_call *call, const tile_findings *findings,
                         tile_findings *found, points_fault *fault) {
  cudaError_t result =
      cudaMemcpyAsync(found, findings, sizeof *found, cudaMemcpyDeviceToHost, call->stream);
  if (!result) result = cudaStreamSynchronize(call->stream);
  *fault = (points_fault){.index = -1};
  if (!result && ~found->fault)
    *fault = (points_fault){(int)(found->fault >> 32), (uint32_t)found->fault};
  return cuda_check(call, result, "checking the points");
}

static double from_ordered_bits(unsigned long long bits) {
  double value = 0;
  bits = tiles_ordered_bits(bits, true);
  memcpy(&value, &bits, sizeof value);
  return value;
}

int cuda_points_measure(const backend_call *call, const points_shape *shape,
                        const void *const coordinates[3], points_bounds *bounds) {
  tile_findings *findings = NULL, found = {0};
  tile_coordinates axes = {{coordinates[0], coordinates[1], coordinates[2]}};
  int status = start_findings(call, &findings);
  if (!status)
    status = cuda_check(call, tiles_measure(shape, axes, findings, call->stream),
                        "measuring the points");
  if (!status) status = read_findings(call, findings, &found, &bounds->fault);
  for (int axis = 0; axis < shape->dim; axis++) {
    bounds->lowest[axis] = from_ordered_bits(found.lowest[axis]);
    bounds->highest[axis] = -from_ordered_bits(found.negated_highest[axis]);
  }
  call->release(call, findings, sizeof *findings);
  return status;
}

static int sort_keys(const backend_call *call, cuda_points *points) {
  tile_points *arrays = &points->arrays;
  uint32_t *keys[2] = {arrays->keys}, *order[2] = {arrays->order}, count = arrays->tiling.count;
  int bits = points->choice.key_bits;
  void *scratch = NULL;
  size_t bytes = 0;
  int status = cuda_check(call, tiles_sort(keys, order, count, bits, NULL, &bytes, call->stream),
                          "sizing the sort");
  if (!status) status = allocate_indices(call, points, &keys[1]);
  if (!status) status = allocate_indices(call, points, &order[1]);
  if (!status) status = call->allocate(call, (int64_t)bytes, &scratch);
  if (!status)
    status = cuda_check(call, tiles_sort(keys, order, count, bits, scratch, &bytes, call->stream),
                        "sorting the points");
  arrays->keys = keys[0];
  arrays->order = order[0];
  call->release(call, scratch, (int64_t)bytes);
  call->release(call, keys[1], index_bytes(points));
  call->release(call, order[1], index_bytes(points));
  return status;
}

// Runs once the sort's buffers are free, so that the two copies of the places are the peak.
static int arrange(const backend_call *call, cuda_points *points, tile_findings *findings) {
  void *unsorted = points->arrays.places;
  int status = call->allocate(call, place_bytes(points), &points->arrays.places);
  if (!status && points->choice.gathered) status = allocate_indices(call, points, &points->rank);
  if (!status)
    status = cuda_check(
        call, tiles_arrange(&points->arrays, unsorted, points->rank, findings, call->stream),
        "arranging the points");
  call->release(call, unsorted, place_bytes(points));
  return status;
}

// Sorts by any keys, and measures the largest pile.
static int sort_globally(const backend_call *call, cuda_points *points, const points_layout *layout,
                         tile_coordinates axes, points_fault *fault) {
  tile_findings *findings = NULL, found = {0};
  int status = start_findings(call, &findings);
  if (!status)
    status = cuda_check(call, tiles_fold(&points->arrays, layout, axes, findings, call->stream),
                        "folding the points");
  if (!status) status = sort_keys(call, points);
  if (!status) status = arrange(call, points, findings);
  if (!status) status = read_findings(call, findings, &found, fault);
  call->release(call, findings, sizeof *findings);
  tiling_allow_for_pile(call->device, &layout->shape,
                        fmax(TILE_SHORT_PILE, (double)~found.not_pile), &points->choice);
  return status;
}

// Launches dominate here, so the kernel reports straight to host memory that something is wrong.
// Only then, or if another call's alarm shared the word, does a second run find out what.
static int sort_locally(const backend_call *call, cuda_points *points, const points_layout *layout,
                        tile_coordinates axes, points_fault *fault) {
  cuda_device *device = call->device;
  uint64_t ticket = ++device->tickets, *alarm = &device->alarms[ticket % CUDA_ALARMS];
  uint64_t before = *(volatile uint64_t *)alarm;
  cudaError_t result =
      tiles_fold_locally(&points->arrays, layout, axes, NULL, alarm, ticket, call->stream);
  if (!result) result = cudaStreamSynchronize(call->stream);
  if (result || *(volatile uint64_t *)alarm == before)
    return cuda_check(call, result, "folding the points");

  tile_findings *findings = NULL, found = {0};
  int status = start_findings(call, &findings);
  if (!status)
    status = cuda_check(
        call, tiles_fold_locally(&points->arrays, layout, axes, findings, NULL, 0, call->stream),
        "checking the points");
  if (!status) status = read_findings(call, findings, &found, fault);
  call->release(call, findings, sizeof *findings);
  return status;
}

int cuda_points_create(const backend_call *call, const points_layout *layout,
                       const void *const coordinates[3], void **result, points_fault *fault) {
  cuda_points *points = calloc(1, sizeof *points);
  if (!points) return job_no_host_memory(call->error);
  // The planner has seen a finite cost, so the keys fit.
  tiling_choose(call->device, &layout->shape, &points->choice);
  points->kernel = layout->kernel;
  tile_points *arrays = &points->arrays;
  arrays->tiling = points->choice.tiling;
  arrays->factor_reals = layout->factor.turning ? 2 : layout->factor.dividing;

  *fault = (points_fault){.index = -1};
  tile_coordinates axes = {{coordinates[0], coordinates[1], coordinates[2]}};
  int status = allocate_indices(call, points, &arrays->keys);
  if (!status) status = allocate_indices(call, points, &arrays->order);
  if (!status) status = call->allocate(call, place_bytes(points), &arrays->places);
  if (!status) status = call->allocate(call, factor_bytes(points), &arrays->factors);
  if (!status)
    status =
        (points->choice.local ? sort_locally : sort_globally)(call, points, layout, axes, fault);
  if (!status && fault->index >= 0) status = NUFFT_ERROR_POINT;
  if (status) {
    cuda_points_destroy(call, points);
    return status;
  }
  arrays->chunk = points->choice.chunk;
  *result = points;
  return NUFFT_OK;
}

void cuda_points_destroy(const backend_call *call, void *opened) {
  cuda_points *points = opened;
  call->release(call, points->arrays.keys, index_bytes(points));
  call->release(call, points->arrays.order, index_bytes(points));
  call->release(call, points->rank, index_bytes(points));
  call->release(call, points->arrays.places, place_bytes(points));
  call->release(call, points->arrays.factors, factor_bytes(points));
  free(points);
}

const char *cuda_points_method(const void *opened) {
  static const char *const names[3][2] = {
      {"tiles", "tiles, summed in double"},
      {"tiles in windows", "tiles in windows, summed in double"},
      {"tiles sorted by block", "tiles sorted by block, summed in double"}};
  const tiling_choice *choice = &((const cuda_points *)opened)->choice;
  return names[choice->local ? 2 : choice->windows > 1][choice->wide];
}

int64_t cuda_points_scratch(const void *opened, int64_t vectors) {
  const cuda_points *points = opened;
  const int32_t *cells = points->choice.tiling.cells;
  int64_t wide_bytes = vectors * cells[0] * cells[1] * cells[2] * stage_complex_bytes(false);
  int64_t spreading = points->choice.wide ? wide_bytes : 0;
  int64_t gathering =
      points->rank ? vectors * points->choice.tiling.count * 2 * real_bytes(points) : 0;
  return spreading > gathering ? spreading : gathering;
}

int cuda_spread(const backend_call *call, const void *opened, const stage_arguments *arguments) {
  const cuda_points *points = opened;
  return cuda_check(call,
                    tiles_spread(&points->arrays, points->kernel, arguments, points->choice.wide,
                                 cuda_queue_of(call)),
                    "spreading");
}

int cuda_interpolate(const backend_call *call, const void *opened,
                     const stage_arguments *arguments) {
  const cuda_points *points = opened;
  return cuda_check(call,
                    tiles_interpolate(&points->arrays, points->kernel, arguments, points->rank,
                                      cuda_queue_of(call)),
                    "interpolating");
}
