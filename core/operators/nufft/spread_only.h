// Spreading or interpolating on the caller's own grid, with the kernel that FINUFFT or cuFINUFFT
// would use. Programs rely on that kernel's width and scale, as in MRI density compensation.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_SPREAD_ONLY_H
#define NUFFT_CORE_OPERATORS_NUFFT_SPREAD_ONLY_H

#include "core/operators/nufft/planner.h"

// Takes the place of planner_choose. The plan points to `design`, which this fills. Its grid is a
// whole number of copies of the caller's, since a back end needs even sizes that are not too small.
int spread_only_choose(const planner *planner, kernel_design *design, planner_choice *choice,
                       error_record *error);

#endif
