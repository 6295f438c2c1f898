#include "core/nufft/ragged.h"

#include "core/context.h"

#include <stdlib.h>

static int64_t offset_bytes(const ragged *batch) {
  return (batch->sets + 1) * (int64_t)sizeof *batch->offsets;
}

static int check_offsets(ragged *batch, long long points, job_error *error) {
  const int64_t *offsets = batch->offsets;
  if (offsets[0] != 0)
    return job_fail(error, NUFFT_ERROR_ARGUMENT, "offsets[0] is %lld, but must be 0",
                    (long long)offsets[0]);
  for (long long end = 1; end <= batch->sets; end++) {
    long long from = offsets[end - 1], to = offsets[end];
    if (end == batch->sets && to != points)
      return job_fail(error, NUFFT_ERROR_ARGUMENT,
                      "offsets[%lld] is %lld, but the last must be the number of points, %lld", end,
                      to, points);
    if (to < from || to > points)
      return job_fail(error, NUFFT_ERROR_ARGUMENT,
                      "offsets[%lld] is %lld, but must be from the one before, %lld, to the number "
                      "of points, %lld",
                      end, to, from, points);
    if (to - from > batch->largest) batch->largest = to - from;
  }
  return NUFFT_OK;
}

int ragged_create(const backend_call *call, const job *job, ragged **made) {
  const backend *backend = call->engine->backend;
  nufft_parameters problem = nufft_job_parameters(job);
  ragged *batch = *made = calloc(1, sizeof *batch);
  if (!batch) return job_no_host_memory(call->error);
  batch->sets = problem.vectors;
  batch->offsets = malloc((size_t)offset_bytes(batch));
  if (!batch->offsets) return job_no_host_memory(call->error);
  int status =
      backend->copy(call, batch->offsets, job->arrays[problem.dim].data, offset_bytes(batch));
  if (!status) status = backend->stream_wait(call);
  return status ? status : check_offsets(batch, problem.points, call->error);
}

void ragged_destroy(const backend_call *call, ragged *batch) {
  if (!batch) return;
  direct_destroy(call, &batch->points);
  call->release(call, batch->resident_offsets, offset_bytes(batch));
  free(batch->offsets);
  free(batch);
}

// All the points of a set may meet in one cell, and a kernel may wrap round a short axis.
static bool needs_carries(const ragged *batch, const points_shape *shape) {
  double additions = (double)batch->largest;
  for (int axis = 0; axis < shape->dim; axis++)
    additions *= ceil(shape->width / (double)shape->cells[axis]);
  return additions > shape->max_additions;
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
  double width = shape->width, cell_bytes = (double)stage_complex_bytes(shape->single);
  double reach = pow(width, shape->dim) + shape->dim * width * width / 8; // and the polynomials
  if (!shape->interpolating && needs_carries(own->batch, shape))
    cell_bytes = 3 * cell_bytes + 2 * (double)stage_complex_bytes(false);
  double bytes = cell_bytes * (double)shape->vectors * (double)stage_volume(shape->cells);
  return planner->stages->ragged->cost(planner->device, reach * (double)shape->count, bytes);
}

static double spectrum_cost(const void *context, const spectrum_shape *shape, int64_t vectors) {
  const planner *planner = ((const costing *)context)->planner;
  return planner->stages->spectrum_cost(planner->device, shape, vectors);
}

int ragged_choose(const planner *planner, const ragged *batch, planner_choice *choice,
                  job_error *error) {
  nufft_stages stages = *planner->stages;
  stages.points_cost = points_cost;
  stages.spectrum_cost = spectrum_cost;
  stages.direct_cost = NULL;
  struct planner own = *planner;
  own.stages = &stages;
  own.device = &(costing){planner, batch};
  return planner_choose(&own, choice, error);
}

int ragged_take_points(const backend_call *call, const points_layout *layout,
                       const void *const coordinates[3], ragged *batch) {
  const points_shape *shape = &layout->shape;
  batch->layout = *layout;
  direct_shape copy = {.dim = shape->dim, .single = shape->single, .points.count = shape->count};
  int status = direct_create(call, &copy, coordinates, NULL, &batch->points);
  if (!status) status = call->allocate(call, offset_bytes(batch), &batch->resident_offsets);
  return status ? status
                : call->engine->backend->copy(call, batch->resident_offsets, batch->offsets,
                                              offset_bytes(batch));
}

int64_t ragged_scratch(const ragged *batch, int64_t vectors) {
  const points_shape *shape = &batch->layout.shape;
  if (!needs_carries(batch, shape)) return 0;
  return vectors * stage_volume(shape->cells) * stage_complex_bytes(false);
}

int ragged_run(const backend_call *call, const ragged *batch, int64_t first, bool spreading,
               const stage_arguments *arguments) {
  const backend *backend = call->engine->backend;
  const points_shape *shape = &batch->layout.shape;
  int64_t cells = arguments->vectors * stage_volume(shape->cells);
  int64_t carry_bytes = spreading ? ragged_scratch(batch, arguments->vectors) : 0;
  ragged_work work = {.dim = shape->dim,
                      .single = shape->single,
                      .kernel = *batch->layout.kernel,
                      .values = arguments->values,
                      .offsets = (const int64_t *)batch->resident_offsets + first,
                      .sets = arguments->vectors,
                      .begin = batch->offsets[first],
                      .end = batch->offsets[first + arguments->vectors],
                      .grids = arguments->grid,
                      .carries = carry_bytes ? arguments->scratch : NULL};
  for (int axis = 0; axis < 3; axis++) {
    work.axes[axis] = batch->layout.axes[axis];
    work.coordinates[axis] = batch->points.shape.points.axes[axis];
  }
  int status = spreading
                   ? backend->clear(call, work.grids, cells * stage_complex_bytes(shape->single))
                   : NUFFT_OK;
  if (status || work.begin == work.end) return status;
  if (work.carries) status = backend->clear(call, work.carries, carry_bytes);
  if (!status) status = backend->nufft->ragged->run(call, &work, spreading);
  if (status || !work.carries) return status;
  return backend->nufft->vectors->run(call, &(vector_work){.operation = VECTOR_CARRY,
                                                           .single = shape->single,
                                                           .rows = 1,
                                                           .count = cells,
                                                           .input = work.carries,
                                                           .output = work.grids});
}
