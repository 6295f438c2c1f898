// Predicted seconds on one core. They steer the planner, and decide whether a stage uses threads.
// Pure functions.
#ifndef NUFFT_CORE_CPU_NUFFT_COST_H
#define NUFFT_CORE_CPU_NUFFT_COST_H

#include "core/operators/nufft/stages.h"

static const double COST_SORT_SECONDS = 3e-9; // for one coordinate

// One spread or interpolation of `shape->vectors` vectors.
double cost_points(const points_shape *shape);

// One vector, in either direction.
double cost_spectrum(const spectrum_shape *shape);

#endif
