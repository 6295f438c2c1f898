// Real data. The points meet a packed grid of half the size, the ordinary FFT takes that to its
// modes, and one more pass turns those into the half spectrum and deconvolves it. Or all in
// reverse.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_HALF_SPECTRUM_H
#define NUFFT_CORE_OPERATORS_NUFFT_HALF_SPECTRUM_H

#include "core/engine/cache.h"
#include "core/operators/nufft/planner.h"

// Replaces the wanted modes of a packed grid with those that its FFT must keep.
void half_spectrum_keep_modes(spectrum_shape *shape);

// That last pass's tables. Blocks if the cache does not have them.
int half_spectrum_acquire(const backend_call *call, const planned *plan, cache_entry **tables);

// Between the FFT's modes at `packed` and the arguments' values.
int half_spectrum_run(const backend_call *call, const cache_entry *tables, bool analysing,
                      void *packed, const stage_arguments *arguments);

#endif
