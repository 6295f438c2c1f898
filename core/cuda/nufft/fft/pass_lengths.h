// How the pruned FFT cuts a grid into passes. Pure arithmetic on the shape and the device's
// properties.
#ifndef NUFFT_CORE_CUDA_NUFFT_FFT_PASS_LENGTHS_H
#define NUFFT_CORE_CUDA_NUFFT_FFT_PASS_LENGTHS_H

#include "core/cuda/runtime/device.h"
#include "core/operators/nufft/stages.h"

// A block that reads across lines must cover whole sectors of memory.
enum { SECTOR_BYTES = 32 };

// A longer 1D grid would keep one multiprocessor too long while the others idle.
enum { LONE_CELLS = 8192 };

// The length of each pass's lines. Returns the number of passes, or 0 if a line is too long.
int pruned_lengths(const cuda_device *device, const spectrum_shape *shape, int64_t lengths[3]);

// Whether a stack of this many grids is taken as matrices.
bool pruned_joins(const cuda_device *device, const spectrum_shape *shape, int64_t vectors);

#endif
