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

// Whether a stack of this many grids has the axis split into two passes. More grids never add a
// split.
bool pruned_splits(const cuda_device *device, const spectrum_shape *shape, int axis,
                   int64_t vectors);

// The lengths of an axis's passes, for one grid. Returns how many there are.
int pruned_lengths(const cuda_device *device, const spectrum_shape *shape, int axis,
                   int64_t lengths[2]);

// False if an axis is too long even for two passes, or the grid has 2^32 cells.
bool pruned_takes(const cuda_device *device, const spectrum_shape *shape);

#endif
