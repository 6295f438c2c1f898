// The copy that brings arrays to and from cuFFT.
#ifndef NUFFT_CORE_CUDA_FFT_COPY_H
#define NUFFT_CORE_CUDA_FFT_COPY_H

#include "core/cuda/runtime/queue.h"
#include "core/operators/fft/stages.h"

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t fft_launch_copy(const fft_copy *copy, cuda_queue queue);

#ifdef __cplusplus
}
#endif
#endif
