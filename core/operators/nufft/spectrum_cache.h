// What the NUFFT keeps in the engine's plan cache. These block if the cache does not have it.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_SPECTRUM_CACHE_H
#define NUFFT_CORE_OPERATORS_NUFFT_SPECTRUM_CACHE_H

#include "core/engine/cache.h"
#include "core/operators/nufft/planner.h"

// The kinds of entry, besides the spectra of types 1, 2 and 3.
enum { SPECTRUM_PLAIN = 0, SPECTRUM_HALF_TABLES = -1 };

// `design` is the kernel that the entry deconvolves, or NULL.
cache_key spectrum_cache_key(int kind, const spectrum_shape *shape, const int64_t modes[3],
                             const kernel_design *design);

// The back end's spectrum for a plan's grid and kernel.
int spectrum_cache_planned(const backend_call *call, const nufft_problem *problem,
                           const planned *plan, cache_entry **spectrum);

// One that does not deconvolve its modes.
int spectrum_cache_plain(const backend_call *call, const spectrum_shape *shape,
                         cache_entry **spectrum);

#endif
