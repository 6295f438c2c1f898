// The `periods` stage of stages.h.
#ifndef NUFFT_CORE_CPU_NUFFT_PERIODS_H
#define NUFFT_CORE_CPU_NUFFT_PERIODS_H

#include "core/operators/nufft/stages.h"

int cpu_periods(const backend_call *call, const spectrum_shape *shape, bool summing,
                const stage_arguments *arguments);

#endif
