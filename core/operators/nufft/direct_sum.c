#include "core/operators/nufft/direct_sum.h"

#include "core/engine/context.h"

direct_sum_shape direct_sum_shape_of(const nufft_problem *problem) {
  const int64_t *modes = problem->modes;
  int64_t entries = nufft_axis_entries(problem, 0) * modes[1] * modes[2];
  return (direct_sum_shape){.dim = problem->dim,
                            .single = problem->single,
                            .real = problem->real,
                            .modes = {modes[0], modes[1], modes[2]},
                            .points.count = problem->points,
                            .frequencies.count = problem->type == 3 ? problem->targets : entries};
}

static int64_t axis_bytes(const direct_sum_shape *shape, const direct_sum_side *side) {
  return side->count * stage_complex_bytes(shape->single) / 2;
}

// Copies one side's axes to `*next`, and moves that past them.
static int copy_side(const backend_call *call, const direct_sum_shape *shape,
                     const void *const coordinates[3], direct_sum_side *side, char **next) {
  int status = NUFFT_OK;
  for (int axis = 0; axis < shape->dim && !status; axis++) {
    side->axes[axis] = *next;
    status = call->engine->backend->copy(call, *next, coordinates[axis], axis_bytes(shape, side));
    *next += axis_bytes(shape, side);
  }
  return status;
}

int direct_sum_create(const backend_call *call, const direct_sum_shape *shape,
                      const void *const points[3], const void *const targets[3],
                      direct_sum_points *sum) {
  int64_t target_bytes = targets ? axis_bytes(shape, &shape->frequencies) : 0;
  *sum = (direct_sum_points){
      .shape = *shape, .bytes = shape->dim * (axis_bytes(shape, &shape->points) + target_bytes)};
  int status = call->allocate(call, sum->bytes, (void **)&sum->memory);
  char *next = sum->memory;
  if (!status) status = copy_side(call, shape, points, &sum->shape.points, &next);
  if (!status && targets) status = copy_side(call, shape, targets, &sum->shape.frequencies, &next);
  return status;
}

void direct_sum_destroy(const backend_call *call, const direct_sum_points *sum) {
  call->release(call, sum->memory, sum->bytes);
}

int direct_sum_run(const backend_call *call, const direct_sum_points *sum,
                   const nufft_problem *problem, const void *input, void *output) {
  direct_sum_arguments arguments = {.vectors = problem->vectors,
                                    .sign = problem->adjoint ? -problem->sign : problem->sign,
                                    .fft_order = problem->modeord,
                                    .to_points = (problem->type == 2) != problem->adjoint,
                                    .input = input,
                                    .output = output};
  return call->engine->backend->nufft->run_direct_sum(call, &sum->shape, &arguments);
}
