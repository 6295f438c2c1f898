// Ragged batches on the CPU. Any thread may use them.
#ifndef NUFFT_CORE_CPU_NUFFT_RAGGED_H
#define NUFFT_CORE_CPU_NUFFT_RAGGED_H

#include "core/operators/nufft/ragged_point.h"

extern const ragged_stages cpu_ragged_stages;

#endif
