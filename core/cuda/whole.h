// A whole grid's FFT in place, by cuFFT. A handle is tied to one batch size, so a stack runs as
// batches of powers of two. Handles own no work area, and are leased only while a call enqueues.
// Thread-safe.
#ifndef NUFFT_CORE_CUDA_WHOLE_H
#define NUFFT_CORE_CUDA_WHOLE_H

#include "core/cuda/device.h"
#include "core/nufft/stages.h"

typedef struct whole_fft whole_fft;

// Borrows the shape. NULL if there is no memory.
whole_fft *whole_create(const spectrum_shape *shape);

// Accepts NULL.
void whole_destroy(whole_fft *fft);

int whole_prepare(const backend_call *call, whole_fft *fft, int64_t vectors,
                  int64_t *scratch_bytes);
int whole_run(const backend_call *call, whole_fft *fft, const stage_arguments *arguments);

#endif
