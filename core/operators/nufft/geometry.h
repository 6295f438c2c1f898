// Maps coordinates to grid cells for a planned transform, and holds type 3's change of variables.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_GEOMETRY_H
#define NUFFT_CORE_OPERATORS_NUFFT_GEOMETRY_H

#include "core/operators/nufft/planner.h"

// Phases are kept to about 32 digits, so one of this many radians is still good to the floor of
// double precision.
#define GEOMETRY_MAX_PHASE 1e16

// Types 1 and 2: the grid is one period of 2 pi.
points_layout geometry_periodic(const planned *plan);

typedef struct geometry_box {
  double centre[3], radius[3];
} geometry_box;

typedef struct geometry_boxes {
  geometry_box sources, targets;
} geometry_boxes;

// Type 3, before planning. Fills the planner's `extent`; fails if a phase could pass the limit.
int geometry_enclose(int dim, const points_bounds *sources, const points_bounds *targets,
                     geometry_boxes *boxes, double extent[3], error_record *error);

// Type 3, after planning.
void geometry_scaled(const planned *plan, const geometry_boxes *boxes, points_layout *sources,
                     points_layout *targets);

#endif
