// The `search_scales` stage of nufft_stages on the CPU. Any thread may call it.
#ifndef NUFFT_CORE_CPU_NUFFT_SCALING_H
#define NUFFT_CORE_CPU_NUFFT_SCALING_H

#include "core/operators/nufft/stages.h"

// Accepts NULL, and cannot fail.
int cpu_search_scales(const backend_call *call, const scale_search *search);

#endif
