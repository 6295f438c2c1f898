#include "core/cuda/nufft/fft/cufft_fallback.h"

#include "core/cuda/fft/cufft_plan.h"

#include <stdlib.h>

enum { BATCH_SIZES = 32 };

struct cufft_fallback {
  const spectrum_shape *shape;
  cufft_plan batches[BATCH_SIZES]; // of 1, 2, 4, ... vectors
};

cufft_fallback *cufft_fallback_create(const spectrum_shape *shape) {
  cufft_fallback *fft = calloc(1, sizeof *fft);
  if (!fft) return NULL;
  fft->shape = shape;
  for (int i = 0; i < BATCH_SIZES; i++) fft->batches[i] = LIBRARY_FFT_UNPLANNED;
  return fft;
}

void cufft_fallback_destroy(cufft_fallback *fft) {
  for (int i = 0; fft && i < BATCH_SIZES; i++) cufft_plan_destroy(&fft->batches[i]);
  free(fft);
}

int cufft_fallback_prepare(const backend_call *call, cufft_fallback *fft, int64_t vectors,
                           int64_t *scratch_bytes) {
  fft_shape shape = {.element = fft->shape->single ? NUFFT_COMPLEX64 : NUFFT_COMPLEX128,
                     .dim = fft->shape->dim,
                     .interleaved = 1};
  for (int axis = 0; axis < shape.dim; axis++)
    shape.sizes[shape.dim - 1 - axis] = fft->shape->cells[axis];
  int status = NUFFT_OK;
  *scratch_bytes = 0;
  for (int i = 0; i < BATCH_SIZES && !status; i++) {
    if (!(vectors >> i & 1)) continue;
    int64_t bytes = 0;
    shape.count = (int64_t)1 << i;
    status = cufft_plan_prepare(call, &fft->batches[i], &shape, false, &bytes);
    if (bytes > *scratch_bytes) *scratch_bytes = bytes;
  }
  return status;
}

int cufft_fallback_run(const backend_call *call, cufft_fallback *fft,
                       const stage_arguments *arguments) {
  char *grid = arguments->grid;
  int status = NUFFT_OK;
  for (int i = 0; i < BATCH_SIZES && !status; i++) {
    if (!(arguments->vectors >> i & 1)) continue;
    status =
        cufft_plan_run(call, &fft->batches[i], arguments->sign > 0, grid, grid, arguments->scratch);
    grid += stage_volume(fft->shape->cells) * stage_complex_bytes(fft->shape->single) << i;
  }
  return status;
}
