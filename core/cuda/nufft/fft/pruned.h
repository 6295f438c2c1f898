// The pruned FFT: one FFT pass (fft_pass.h) for each axis, over only the lines that hold wanted
// modes. It moves about half the bytes of the cuFFT fallback with its separate deconvolution, and
// compiles nothing. A long 1D grid is taken as a matrix, in two joined passes, unless it fits in
// shared memory and a stack of them has a line for each multiprocessor.
#ifndef NUFFT_CORE_CUDA_NUFFT_FFT_PRUNED_H
#define NUFFT_CORE_CUDA_NUFFT_FFT_PRUNED_H

#include "core/cuda/nufft/fft/fft_pass.h"
#include "core/cuda/nufft/fft/pass_lengths.h"

typedef struct pruned_fft {
  int passes;
  fft_line_plan plans[3];
  void *joins;
  fft_line_plan unjoined; // for such a stack; of length 0 if there is none
} pruned_fft;

// Returns the size of its tables, which pruned_fill then makes at `memory`.
int64_t pruned_plan(const cuda_device *device, const spectrum_shape *shape, pruned_fft *fft);
int pruned_fill(const backend_call *call, const spectrum_shape *shape, pruned_fft *fft,
                void *memory);

int64_t pruned_scratch_bytes(const spectrum_shape *shape, const pruned_fft *fft, int64_t vectors);

int pruned_run(const backend_call *call, const spectrum_shape *shape, const pruned_fft *fft,
               void *const deconvolution[3], bool analysing, const stage_arguments *arguments);

// The `convolve` of nufft_stages, if there is one pass for each axis.
int pruned_convolve(const backend_call *call, const spectrum_shape *shape, const pruned_fft *fft,
                    void *const deconvolution[3], const void *input, const void *kernel,
                    const stage_arguments *arguments);

#endif
