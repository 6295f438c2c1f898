// The `half_spectrum` stage of nufft_stages on the CPU. Any thread may call it.
#ifndef NUFFT_CORE_CPU_NUFFT_HALF_SPECTRUM_H
#define NUFFT_CORE_CPU_NUFFT_HALF_SPECTRUM_H

#include "core/operators/nufft/half_spectrum_mode.h"

int cpu_half_spectrum(const backend_call *call, const half_spectrum_work *work);

#endif
