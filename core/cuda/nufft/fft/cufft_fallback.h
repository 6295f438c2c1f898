// The cuFFT fallback, for grids with an axis too long for the pruned FFT: an unpruned FFT in place.
// A handle is tied to one batch size, so a stack runs as batches of powers of two. Handles own no
// work area, and are leased only while a call enqueues. Thread-safe.
#ifndef NUFFT_CORE_CUDA_NUFFT_FFT_CUFFT_FALLBACK_H
#define NUFFT_CORE_CUDA_NUFFT_FFT_CUFFT_FALLBACK_H

#include "core/cuda/runtime/device.h"
#include "core/operators/nufft/stages.h"

typedef struct cufft_fallback cufft_fallback;

// Borrows the shape. NULL if there is no memory.
cufft_fallback *cufft_fallback_create(const spectrum_shape *shape);

// Accepts NULL.
void cufft_fallback_destroy(cufft_fallback *fft);

int cufft_fallback_prepare(const backend_call *call, cufft_fallback *fft, int64_t vectors,
                           int64_t *scratch_bytes);
int cufft_fallback_run(const backend_call *call, cufft_fallback *fft,
                       const stage_arguments *arguments);

#endif
