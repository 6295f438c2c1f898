// What a normalised transform needs to keep its whole range. Dividing after the sums could
// overflow, and dividing before them could underflow, so the values decide. It has no state.
#ifndef NUFFT_CORE_CPU_GRID_REALS_H
#define NUFFT_CORE_CPU_GRID_REALS_H

#include "core/cpu/runtime/device.h"

// True if a value is at least 2^65 in single precision, or 2^513 in double. No transform's sums of
// smaller ones overflow, and beside such a value, whatever underflows is negligible.
bool reals_have_large(const void *data, int64_t bytes, bool single);

// The same, shared among threads.
bool reals_search_large(const cpu_device *device, const void *data, int64_t bytes, bool single);

void reals_scale(void *data, int64_t bytes, bool single, double factor);

#endif
