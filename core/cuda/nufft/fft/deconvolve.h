// Deconvolution, which divides each mode by the kernel's Fourier transform: its tables, and its own
// pass for the cuFFT fallback.
#ifndef NUFFT_CORE_CUDA_NUFFT_FFT_DECONVOLVE_H
#define NUFFT_CORE_CUDA_NUFFT_FFT_DECONVOLVE_H

#include "core/operators/nufft/stages.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

// Fills one axis's table: 1 / kernel_transform(k / cells), for k from 0 to modes / 2.
cudaError_t deconvolve_fill(const spectrum_shape *shape, int axis, const kernel_series *transform,
                            void *table, cudaStream_t stream);

// Copies the modes out of the grid's spectrum when `analysing`; else into it, among zeros.
cudaError_t deconvolve_modes(const spectrum_shape *shape, void *const tables[3], bool analysing,
                             const stage_arguments *arguments, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
