// The pruned FFT: one FFT pass (fft_pass.h) for each axis, over only the lines that hold wanted
// modes. It moves about half the bytes of the cuFFT fallback with its separate deconvolution, and
// compiles nothing. An axis that is too long for one pass is split: it is taken as a matrix, whose
// columns and rows are two passes, joined by twiddle factors (the four-step FFT).
#ifndef NUFFT_CORE_CUDA_NUFFT_FFT_PRUNED_H
#define NUFFT_CORE_CUDA_NUFFT_FFT_PRUNED_H

#include "core/cuda/nufft/fft/fft_pass.h"
#include "core/cuda/nufft/fft/pass_lengths.h"

// A plan that no stack would use has the length 0.
typedef struct pruned_axis {
  fft_line_plan unsplit, split[2];
  void *joins;
} pruned_axis;

typedef struct pruned_fft {
  pruned_axis axes[3];
} pruned_fft;

// Returns the size of its tables, which pruned_fill then makes at `memory`.
int64_t pruned_plan(const cuda_device *device, const spectrum_shape *shape, pruned_fft *fft);
int pruned_fill(const backend_call *call, const spectrum_shape *shape, pruned_fft *fft,
                void *memory);

int64_t pruned_scratch_bytes(const spectrum_shape *shape, int64_t vectors);

int pruned_run(const backend_call *call, const spectrum_shape *shape, const pruned_fft *fft,
               void *const deconvolution[3], bool analysing, const stage_arguments *arguments);

// The `convolve` of nufft_stages, if the first axis is not split.
int pruned_convolve(const backend_call *call, const spectrum_shape *shape, const pruned_fft *fft,
                    void *const deconvolution[3], const void *input, const void *kernel,
                    const stage_arguments *arguments);

#endif
