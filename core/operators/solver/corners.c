#include "core/operators/solver/corners.h"

#include "core/operators/solver/common.h"

// Bit a of a corner's number chooses the end of axis a.
static int64_t corner_index(const spectrum_shape *shape, int corner, int axis) {
  return corner >> axis & 1 ? shape->modes[axis] - 1 : 0;
}

int corners_impulse(const backend_call *call, const spectrum_shape *shape, int corner,
                    void *vector) {
  static const float narrow_one = 1;
  static const double one = 1;
  const backend *backend = call->engine->backend;
  int64_t bytes = stage_complex_bytes(shape->single);
  int64_t index = corner_index(shape, corner, 1) * shape->modes[0] + corner_index(shape, corner, 0);
  int status = backend->clear(call, vector, stage_volume(shape->modes) * bytes);
  return status ? status
                : backend->copy(call, (char *)vector + index * bytes,
                                shape->single ? (const void *)&narrow_one : &one, bytes / 2);
}

int corners_share(const backend_call *call, const spectrum_shape *shape, int corner, bool tapered,
                  void *column) {
  vector_work work = {.operation = VECTOR_PROFILE,
                      .single = shape->single,
                      .rows = 1,
                      .count = stage_volume(shape->modes),
                      .output = column,
                      .factor = tapered,
                      .dim = shape->dim};
  for (int axis = 0; axis < 3; axis++) {
    work.modes[axis] = shape->modes[axis];
    work.corner[axis] = corner_index(shape, corner, axis);
  }
  return solver_run(call, &work);
}
