#include "core/operators/nufft/corners.h"

#include "core/operators/linop/stack.h"
#include "core/operators/nufft/job.h"

int corners_plan(const backend_call *call, const linop *op, corners *corners) {
  nufft_problem problem = nufft_job_problem(op->job);
  const int64_t *modes = problem.modes;
  *corners = (struct corners){.op = *op,
                              .job = *op->job,
                              .shape = {.dim = problem.dim,
                                        .single = problem.single,
                                        .modes = {modes[0], modes[1], modes[2]}},
                              .count = 1 << (problem.dim - 1)};
  job_set_integer(&corners->job, NUFFT_JOB_MODEORD, 0);
  corners->op.job = &corners->job;
  return op->methods->schedule(call, &corners->op, false, 1, &corners->schedule);
}

int corners_step(const backend_call *call, const corners *corners, bool adjoint, const void *input,
                 void *output, void *workspace, int64_t step) {
  linop_step *product = adjoint ? corners->op.methods->adjoint : corners->op.methods->forward;
  return product(call, &corners->op, &corners->schedule, (linop_slice){1, input, output, workspace},
                 step);
}

// Bit a of a corner's number chooses the end of axis a.
static int64_t corner_index(const spectrum_shape *shape, int corner, int axis) {
  return corner >> axis & 1 ? shape->modes[axis] - 1 : 0;
}

int corners_impulse(const backend_call *call, const corners *corners, int corner, void *vector) {
  static const float narrow_one = 1;
  static const double one = 1;
  const spectrum_shape *shape = &corners->shape;
  const backend *backend = call->engine->backend;
  int64_t bytes = stage_complex_bytes(shape->single);
  int64_t index = corner_index(shape, corner, 1) * shape->modes[0] + corner_index(shape, corner, 0);
  int status = backend->clear(call, vector, stage_volume(shape->modes) * bytes);
  return status ? status
                : backend->copy(call, (char *)vector + index * bytes,
                                shape->single ? (const void *)&narrow_one : &one, bytes / 2);
}

int corners_share(const backend_call *call, const corners *corners, int corner, bool tapered,
                  void *column) {
  const spectrum_shape *shape = &corners->shape;
  vector_work work = {.operation = VECTOR_TAPER,
                      .single = shape->single,
                      .rows = 1,
                      .count = stage_volume(shape->modes),
                      .output = column,
                      .factor = tapered,
                      .dim = shape->dim};
  for (int axis = 0; axis < 3; axis++) {
    work.shape[axis] = shape->modes[axis];
    work.corner[axis] = corner_index(shape, corner, axis);
  }
  return stack_run(call, &work);
}
