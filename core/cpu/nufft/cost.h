// Predicted seconds on one core. They steer the planner, and decide whether a stage uses threads.
// Pure functions.
#ifndef NUFFT_CORE_CPU_NUFFT_COST_H
#define NUFFT_CORE_CPU_NUFFT_COST_H

#include "core/cpu/nufft/cost_table.h"
#include "core/cpu/runtime/device.h"
#include "core/operators/nufft/stages.h"

// One spread or interpolation of `shape->vectors` vectors.
double cost_points(const cpu_device *device, const points_shape *shape);

// One vector, in either direction.
double cost_spectrum(const cpu_device *device, const spectrum_shape *shape);

#endif
