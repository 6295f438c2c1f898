// Plans and runs the pruned FFT of lines.h, axis by axis.
#ifndef NUFFT_CORE_CUDA_PRUNED_H
#define NUFFT_CORE_CUDA_PRUNED_H

#include "core/cuda/device.h"
#include "core/cuda/lines.h"

// Predicted seconds, or INFINITY if an axis is too long for shared memory.
double pruned_cost(const cuda_device *device, const spectrum_shape *shape, int64_t vectors);

// The bytes of an axis's twiddles and finals.
int64_t pruned_table_bytes(const spectrum_shape *shape, int axis);

// Plans an axis, with those tables at `memory`; the caller sets its corrections.
int pruned_plan(const backend_call *call, const spectrum_shape *shape, int axis, void *memory,
                line_plan *plan);

int64_t pruned_scratch_bytes(const spectrum_shape *shape, int64_t vectors);

int pruned_run(const backend_call *call, const spectrum_shape *shape, const line_plan plans[3],
               bool analysing, const stage_arguments *arguments);

#endif
