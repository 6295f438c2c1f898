// The `half` stage of nufft_stages on the CPU. Any thread may call it.
#ifndef NUFFT_CORE_CPU_HALF_H
#define NUFFT_CORE_CPU_HALF_H

#include "core/nufft/half_mode.h"

int cpu_half(const backend_call *call, const half_work *work);

#endif
