// The `copy` of the CPU's FFT stages.
#ifndef NUFFT_CORE_CPU_FFT_COPY_H
#define NUFFT_CORE_CPU_FFT_COPY_H

#include "core/operators/fft/stages.h"

int fft_cpu_copy(const backend_call *call, const fft_copy *given);

#endif
