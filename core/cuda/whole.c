#include "core/cuda/whole.h"

#include "core/cuda/library_fft.h"

#include <stdlib.h>

enum { BATCH_SIZES = 32 };

struct whole_fft {
  const spectrum_shape *shape;
  library_fft batches[BATCH_SIZES]; // of 1, 2, 4, ... vectors
};

whole_fft *whole_create(const spectrum_shape *shape) {
  whole_fft *fft = calloc(1, sizeof *fft);
  if (!fft) return NULL;
  fft->shape = shape;
  for (int i = 0; i < BATCH_SIZES; i++) fft->batches[i] = LIBRARY_FFT_UNPLANNED;
  return fft;
}

void whole_destroy(whole_fft *fft) {
  for (int i = 0; fft && i < BATCH_SIZES; i++) library_fft_destroy(&fft->batches[i]);
  free(fft);
}

int whole_prepare(const backend_call *call, whole_fft *fft, int64_t vectors,
                  int64_t *scratch_bytes) {
  fft_shape shape = {.element = fft->shape->single ? JOB_COMPLEX64 : JOB_COMPLEX128,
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
    status = library_fft_prepare(call, &fft->batches[i], &shape, false, &bytes);
    if (bytes > *scratch_bytes) *scratch_bytes = bytes;
  }
  return status;
}

int whole_run(const backend_call *call, whole_fft *fft, const stage_arguments *arguments) {
  char *grid = arguments->grid;
  int status = NUFFT_OK;
  for (int i = 0; i < BATCH_SIZES && !status; i++) {
    if (!(arguments->vectors >> i & 1)) continue;
    status = library_fft_run(call, &fft->batches[i], arguments->sign > 0, grid, grid,
                             arguments->scratch);
    grid += stage_volume(fft->shape->cells) * stage_complex_bytes(fft->shape->single) << i;
  }
  return status;
}
