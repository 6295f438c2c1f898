#include "core/operators/nufft/ragged.h"

#include "core/base/integers.h"
#include "core/engine/context.h"

#include <stdlib.h>

static int64_t offset_bytes(const ragged *batch) {
  return (batch->sets + 1) * (int64_t)sizeof *batch->offsets;
}

static int check_offsets(ragged *batch, long long points, error_record *error) {
  const int64_t *offsets = batch->offsets;
  if (offsets[0] != 0)
    return error_refuse_entry(error, NUFFT_ERROR_ARGUMENT, "offsets", 0, 0,
                              "is %lld, but must be 0", (long long)offsets[0]);
  for (long long end = 1; end <= batch->sets; end++) {
    long long from = offsets[end - 1], to = offsets[end];
    if (end == batch->sets && to != points)
      return error_refuse_entry(error, NUFFT_ERROR_ARGUMENT, "offsets", end, (double)points,
                                "is %lld, but the last must be the number of points, %lld", to,
                                points);
    if (to < from || to > points)
      return error_refuse_entry(error, NUFFT_ERROR_ARGUMENT, "offsets", end,
                                (double)(to < from ? from : points),
                                "is %lld, but must be from the one before, %lld, to the number "
                                "of points, %lld",
                                to, from, points);
    ragged_class *class = &batch->classes[to > from ? 64 - __builtin_clzll(to - from) : 0];
    *class = (ragged_class){class->sets + 1, class->points + to - from,
                            larger(class->largest, to - from)};
  }
  return NUFFT_OK;
}

int ragged_create(const backend_call *call, const job *job, ragged **made) {
  const backend *backend = call->engine->backend;
  nufft_problem problem = nufft_job_problem(job);
  ragged *batch = *made = calloc(1, sizeof *batch);
  if (!batch) return error_no_host_memory(call->error);
  batch->sets = problem.vectors;
  batch->offsets = malloc((size_t)offset_bytes(batch));
  if (!batch->offsets) return error_no_host_memory(call->error);
  int status =
      backend->copy(call, batch->offsets, job->arrays[problem.dim].data, offset_bytes(batch));
  if (!status) status = backend->stream_wait(call);
  return status ? status : check_offsets(batch, problem.points, call->error);
}

void ragged_destroy(const backend_call *call, ragged *batch) {
  if (!batch) return;
  for (int64_t set = 0; batch->sorted && set < batch->sets; set++)
    if (batch->sorted[set]) call->engine->backend->nufft->points_destroy(call, batch->sorted[set]);
  free((void *)batch->sorted);
  direct_sum_destroy(call, &batch->points);
  call->release(call, batch->resident_offsets, offset_bytes(batch));
  free(batch->offsets);
  free(batch);
}

// ---- Planning ----

// All the points of a set may meet in one cell, and a kernel may wrap round a short axis.
static ragged_shape shape_small(const points_shape *shape, ragged_class sets) {
  ragged_shape small = {.points = *shape, .largest = sets.largest};
  small.points.count = sets.points;
  small.points.vectors = sets.sets;
  double additions = (double)sets.largest;
  for (int axis = 0; axis < shape->dim; axis++)
    additions *= ceil(shape->width / (double)stage_unpacked_cells(shape, axis));
  small.carried = additions > shape->max_additions;
  return small;
}

static points_shape shape_one(points_shape shape, int64_t count) {
  shape.count = count;
  shape.vectors = 1;
  return shape;
}

// Finds the size up to which sets are best left unsorted, and returns the seconds for them all.
static double divide_sets(const nufft_stages *stages, const void *device, const ragged *batch,
                          const points_shape *shape, ragged_shape *small) {
  double sorting[RAGGED_CLASSES + 1] = {0}; // for the classes from each one up
  for (int bits = RAGGED_CLASSES - 1; bits > 0; bits--) {
    const ragged_class *class = &batch->classes[bits];
    sorting[bits] = sorting[bits + 1];
    if (!class->sets) continue;
    points_shape one = shape_one(*shape, class->points / class->sets);
    sorting[bits] += (double)class->sets * (stages->points_cost(device, &one) +
                                            stages->ragged->sorting_cost(device, &one));
  }
  double least = INFINITY;
  ragged_class below = {0};
  for (int bits = 0; bits < RAGGED_CLASSES; bits++) {
    const ragged_class *class = &batch->classes[bits];
    if (bits > 0 && !class->sets) continue;
    below = (ragged_class){below.sets + class->sets, below.points + class->points, class->largest};
    ragged_shape candidate = shape_small(shape, below);
    double seconds =
        sorting[bits + 1] + (below.sets ? stages->ragged->cost(device, &candidate) : 0);
    if (bits > 0 && seconds >= least) continue;
    least = seconds;
    *small = candidate;
  }
  return least;
}

// Stands in for the device, in the planner's calls.
typedef struct costing {
  const planner *planner;
  const ragged *batch;
} costing;

static double points_cost(const void *context, const points_shape *shape) {
  const costing *own = context;
  const planner *planner = own->planner;
  // A bad coordinate is found by the back end's own point set, so that must be possible too.
  if (isinf(planner->stages->points_cost(planner->device, shape))) return INFINITY;
  return divide_sets(planner->stages, planner->device, own->batch, shape, &(ragged_shape){0});
}

static double spectrum_cost(const void *context, const spectrum_shape *shape, int64_t vectors) {
  const planner *planner = ((const costing *)context)->planner;
  return planner->stages->spectrum_cost(planner->device, shape, vectors);
}

int ragged_choose(const planner *planner, const ragged *batch, planner_choice *choice,
                  error_record *error) {
  nufft_stages stages = *planner->stages;
  stages.points_cost = points_cost;
  stages.spectrum_cost = spectrum_cost;
  stages.direct_sum_cost = NULL;
  struct planner own = *planner;
  own.stages = &stages;
  own.device = &(costing){planner, batch};
  return planner_choose(&own, choice, error);
}

// ---- The points ----

static int sort_large_sets(const backend_call *call, const void *const coordinates[3],
                           ragged *batch) {
  batch->sorted = (void **)calloc((size_t)batch->sets, sizeof *batch->sorted);
  if (!batch->sorted) return error_no_host_memory(call->error);
  points_layout layout = batch->layout;
  int status = NUFFT_OK;
  for (int64_t set = 0; set < batch->sets && !status; set++) {
    int64_t begin = batch->offsets[set], count = batch->offsets[set + 1] - begin;
    if (count <= batch->small.largest) continue;
    layout.shape = shape_one(layout.shape, count);
    const void *own[3] = {0};
    for (int axis = 0; axis < 3 && axis < layout.shape.dim; axis++)
      own[axis] =
          (const char *)coordinates[axis] + begin * stage_complex_bytes(layout.shape.single) / 2;
    status = call->engine->backend->nufft->points_create(call, &layout, own, &batch->sorted[set],
                                                         &(points_fault){0});
  }
  if (status != NUFFT_ERROR_POINT) return status;
  return error_raise(call->error, status, "the points changed while they were being read");
}

int ragged_take_points(const backend_call *call, const points_layout *layout,
                       const void *const coordinates[3], ragged *batch) {
  const backend *backend = call->engine->backend;
  const points_shape *shape = &layout->shape;
  batch->layout = *layout;
  divide_sets(backend->nufft, call->device, batch, shape, &batch->small);
  const ragged_stages *stages = backend->nufft->ragged;
  batch->has_carries =
      batch->small.carried &&
      !(stages->spares_carries && stages->spares_carries(call->device, &batch->small));
  int status = call->allocate(call, offset_bytes(batch), &batch->resident_offsets);
  if (!status)
    status = backend->copy(call, batch->resident_offsets, batch->offsets, offset_bytes(batch));
  direct_sum_shape copy = {
      .dim = shape->dim, .single = shape->single, .points.count = shape->count};
  if (!status && batch->small.points.count > 0)
    status = direct_sum_create(call, &copy, coordinates, NULL, &batch->points);
  if (!status && batch->small.points.vectors < batch->sets)
    status = sort_large_sets(call, coordinates, batch);
  return status ? status : backend->stream_wait(call);
}

// ---- Running ----

int ragged_prepare(const backend_call *call, const ragged *batch, bool interpolating) {
  int status = NUFFT_OK;
  for (int64_t set = 0; batch->sorted && set < batch->sets && !status; set++)
    if (batch->sorted[set])
      status =
          call->engine->backend->nufft->points_prepare(call, batch->sorted[set], interpolating);
  return status;
}

int64_t ragged_scratch(const nufft_stages *stages, const ragged *batch, int64_t vectors) {
  int64_t cells = vectors * stage_volume(batch->layout.shape.cells);
  int64_t bytes = batch->has_carries ? cells * stage_complex_bytes(false) : 0;
  for (int64_t set = 0; batch->sorted && set < batch->sets; set++)
    if (batch->sorted[set]) bytes = larger(bytes, stages->points_scratch(batch->sorted[set], 1));
  return bytes;
}

int ragged_run(const backend_call *call, const ragged *batch, int64_t first, bool spreading,
               const stage_arguments *arguments) {
  const nufft_stages *stages = call->engine->backend->nufft;
  ragged_work work = {
      .shape = batch->small,
      .kernel = *batch->layout.kernel,
      .values = arguments->values,
      .scales = arguments->scales,
      .offsets = (const int64_t *)batch->resident_offsets + first,
      .sets = arguments->vectors,
      .begin = batch->offsets[first],
      .end = batch->offsets[first + arguments->vectors],
      .grids = {arguments->grid, spreading && batch->has_carries ? arguments->scratch : NULL}};
  for (int axis = 0; axis < 3; axis++) {
    work.axes[axis] = batch->layout.axes[axis];
    work.coordinates[axis] = batch->points.shape.points.axes[axis];
  }
  int status = batch->small.points.vectors ? stages->ragged->run(call, &work, spreading) : NUFFT_OK;
  stage_arguments one = *arguments;
  one.vectors = 1;
  for (int64_t set = 0; batch->sorted && set < work.sets && !status; set++) {
    const void *points = batch->sorted[first + set];
    one.scales = scaling_from(arguments->scales, set);
    one.grid = ragged_grid_of(&work, set).cells;
    one.values =
        (char *)work.values + batch->offsets[first + set] * stage_value_bytes(&batch->layout.shape);
    if (points) status = (spreading ? stages->spread : stages->interpolate)(call, points, &one);
  }
  return status;
}
