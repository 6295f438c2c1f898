// FFTW ends the process when an allocation fails, in planning and in transforming alike. So the
// linker sends its allocations here, where a failure leaves the guarded call instead. Any thread
// may use a guard, but not from inside another.
#ifndef NUFFT_CORE_CPU_RUNTIME_FFTW_GUARD_H
#define NUFFT_CORE_CPU_RUNTIME_FFTW_GUARD_H

#include <stdbool.h>
#include <stddef.h>

// Calls `work`, which must hold no lock or memory of its own while it is in FFTW. Returns 0, or the
// size of the allocation that stopped it.
//
// A transform's buffers are then freed. What the planner allocated cannot be, since its lasting
// tables may point there.
size_t fftw_guard(bool planning, void (*work)(void *context), void *context);

#endif
