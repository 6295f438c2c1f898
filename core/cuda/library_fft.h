// One cuFFT plan for a dense batch or one interleaved field, made when first needed. It owns no
// work area, and is leased only while a call enqueues. Thread-safe.
#ifndef NUFFT_CORE_CUDA_LIBRARY_FFT_H
#define NUFFT_CORE_CUDA_LIBRARY_FFT_H

#include "core/cuda/device.h"
#include "core/operators/fft/stages.h"

#include <pthread.h>

typedef struct library_fft {
  pthread_mutex_t lock;
  bool planned;
  int handle;
  size_t scratch_bytes;
} library_fft;

#define LIBRARY_FFT_UNPLANNED ((library_fft){.lock = PTHREAD_MUTEX_INITIALIZER})

// Its work must be complete.
void library_fft_destroy(library_fft *fft);

// Every call gives the same shape and, if that is real, the same direction.
int library_fft_prepare(const backend_call *call, library_fft *fft, const fft_shape *shape,
                        bool inverse, int64_t *scratch_bytes);
int library_fft_run(const backend_call *call, library_fft *fft, bool inverse, void *input,
                    void *output, void *scratch);

#endif
