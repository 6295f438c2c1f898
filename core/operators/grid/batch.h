// What the operators on regular grids share within the engine: a batch runs in slices, one a step.
#ifndef NUFFT_CORE_OPERATORS_GRID_BATCH_H
#define NUFFT_CORE_OPERATORS_GRID_BATCH_H

#include "core/engine/context.h"
#include "core/engine/operator.h"
#include "core/operators/grid/job.h"
#include "core/operators/grid/rows.h"

// The steps and the slice, for rows of this size. `staged` says that they go through a workspace.
operator_schedule batch_schedule(const backend_call *call, const job *job, int64_t row_bytes,
                                 bool staged);

// `width` is the number of elements at a grid point.
grid_rows batch_rows(const job *job, int64_t slice, int64_t step, int64_t width);

// Fills all but the report's grid.
void batch_report(grid_method method, nufft_core_report *report);

#endif
