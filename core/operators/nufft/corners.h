// The entry of A^H W A for modes k and l is T(k - l), so it has twice as many distinct entries on
// each axis as there are modes. Its column at a corner of the modes holds one orthant of them, and
// the opposite orthant is the conjugate. So half the corners reach all of T, with the plan's own
// transforms and no second copy of the points.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_CORNERS_H
#define NUFFT_CORE_OPERATORS_NUFFT_CORNERS_H

#include "core/operators/linop/linop.h"
#include "core/operators/nufft/stages.h"

// A NUFFT on one vector, whose modes are in increasing order. It points into itself, so it may not
// be copied.
typedef struct corners {
  linop op;
  job job;
  operator_schedule schedule; // of either product
  spectrum_shape shape;       // only its modes
  int count;
} corners;

// `op` is a NUFFT's. Blocks if an FFT must be readied.
int corners_plan(const backend_call *call, const linop *op, corners *corners);

// One step of a product, with the schedule's workspace.
int corners_step(const backend_call *call, const corners *corners, bool adjoint, const void *input,
                 void *output, void *workspace, int64_t step);

// Sets a vector to 1 at the corner, and to 0 elsewhere.
int corners_impulse(const backend_call *call, const corners *corners, int corner, void *vector);

// Leaves a corner's column only its share of the entries that lie between orthants. `tapered` also
// multiplies T by a triangle on each axis, which is 1 at T(0) and falls to 0 just past the end.
int corners_share(const backend_call *call, const corners *corners, int corner, bool tapered,
                  void *column);

#endif
