// Splits a line's length into radices, and makes its tables.
#ifndef NUFFT_CORE_CUDA_NUFFT_FFT_RADICES_H
#define NUFFT_CORE_CUDA_NUFFT_FFT_RADICES_H

#include "core/cuda/nufft/fft/fft_pass.h"

// The fewest stages, evenly sized, with no tables yet. The length is from 2 to FFT_MAX_LENGTH, and
// has no factor above 5.
// `hurried` prefers small radices, whose threads finish sooner on a device that is not full.
fft_line_plan radices_choose(int32_t length, bool hurried);

int64_t radices_table_bytes(const fft_line_plan *plan, bool single);

// Copies the tables to `memory` on the device, and points the plan at them.
int radices_fill(const backend_call *call, fft_line_plan *plan, bool single, void *memory);

#endif
