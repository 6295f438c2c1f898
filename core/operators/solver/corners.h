// The entry of A^H W A for modes k and l is T(k - l), so it has twice as many distinct entries on
// each axis as there are modes. Its column at a corner of the modes holds one orthant of them, and
// the opposite orthant is the conjugate. So half the corners reach all of T, with the plan's own
// transforms and no second copy of the points.
//
// The vectors here are of modes in increasing order. Only the shape's modes are read.
#ifndef NUFFT_CORE_OPERATORS_SOLVER_CORNERS_H
#define NUFFT_CORE_OPERATORS_SOLVER_CORNERS_H

#include "core/operators/nufft/stages.h"

static inline int corners_count(const spectrum_shape *shape) { return 1 << (shape->dim - 1); }

// Sets a vector to 1 at the corner, and to 0 elsewhere.
int corners_impulse(const backend_call *call, const spectrum_shape *shape, int corner,
                    void *vector);

// Leaves a corner's column only its share of the entries that lie between orthants. `tapered` also
// multiplies T by a triangle on each axis, which is 1 at T(0) and falls to 0 just past the end.
int corners_share(const backend_call *call, const spectrum_shape *shape, int corner, bool tapered,
                  void *column);

#endif
