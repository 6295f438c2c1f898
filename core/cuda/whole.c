#include "core/cuda/whole.h"

#include <cufft.h>
#include <pthread.h>
#include <stdlib.h>

enum { BATCH_SIZES = 32 };

// Each has its own lock, so that planning one batch size holds up no other.
typedef struct batch {
  pthread_mutex_t lock;
  bool planned;
  cufftHandle handle;
  size_t scratch_bytes;
} batch;

struct whole_fft {
  const spectrum_shape *shape;
  batch batches[BATCH_SIZES]; // of 1, 2, 4, ... vectors
};

static int check(const backend_call *call, cufftResult result, const char *doing) {
  if (result == CUFFT_SUCCESS) return NUFFT_OK;
  int code = result == CUFFT_ALLOC_FAILED ? NUFFT_ERROR_MEMORY : NUFFT_ERROR_DEVICE;
  return job_fail(call->error, code, "cuFFT failed while %s, with %s %d", doing,
                  code == NUFFT_ERROR_MEMORY ? "no memory: status" : "status", (int)result);
}

whole_fft *whole_create(const spectrum_shape *shape) {
  whole_fft *fft = calloc(1, sizeof *fft);
  if (!fft) return NULL;
  fft->shape = shape;
  for (int i = 0; i < BATCH_SIZES; i++) pthread_mutex_init(&fft->batches[i].lock, NULL);
  return fft;
}

void whole_destroy(whole_fft *fft) {
  for (int i = 0; fft && i < BATCH_SIZES; i++) {
    if (fft->batches[i].planned) cufftDestroy(fft->batches[i].handle);
    pthread_mutex_destroy(&fft->batches[i].lock);
  }
  free(fft);
}

static cufftResult plan_batch(const spectrum_shape *shape, int64_t vectors, batch *batch) {
  long long sizes[3];
  for (int axis = 0; axis < shape->dim; axis++) sizes[shape->dim - 1 - axis] = shape->cells[axis];
  cufftResult result = cufftCreate(&batch->handle);
  if (result) return result;
  result = cufftSetAutoAllocation(batch->handle, 0);
  if (!result)
    result =
        cufftMakePlanMany64(batch->handle, shape->dim, sizes, NULL, 1, 0, NULL, 1, 0,
                            shape->single ? CUFFT_C2C : CUFFT_Z2Z, vectors, &batch->scratch_bytes);
  if (result) cufftDestroy(batch->handle);
  batch->planned = !result;
  return result;
}

int whole_prepare(const backend_call *call, whole_fft *fft, int64_t vectors,
                  int64_t *scratch_bytes) {
  cufftResult result = CUFFT_SUCCESS;
  *scratch_bytes = 0;
  for (int i = 0; i < BATCH_SIZES && !result; i++) {
    if (!(vectors >> i & 1)) continue;
    batch *batch = &fft->batches[i];
    pthread_mutex_lock(&batch->lock);
    if (!batch->planned) result = plan_batch(fft->shape, (int64_t)1 << i, batch);
    if ((int64_t)batch->scratch_bytes > *scratch_bytes)
      *scratch_bytes = (int64_t)batch->scratch_bytes;
    pthread_mutex_unlock(&batch->lock);
  }
  return check(call, result, "planning");
}

int whole_run(const backend_call *call, whole_fft *fft, const stage_arguments *arguments) {
  bool single = fft->shape->single;
  int direction = arguments->sign > 0 ? CUFFT_INVERSE : CUFFT_FORWARD;
  void *grid = arguments->grid;
  cufftResult result = CUFFT_SUCCESS;
  for (int i = 0; i < BATCH_SIZES && !result; i++) {
    if (!(arguments->vectors >> i & 1)) continue;
    batch *batch = &fft->batches[i];
    pthread_mutex_lock(&batch->lock);
    result = cufftSetStream(batch->handle, call->stream);
    if (!result) result = cufftSetWorkArea(batch->handle, arguments->scratch);
    if (!result)
      result = single ? cufftExecC2C(batch->handle, grid, grid, direction)
                      : cufftExecZ2Z(batch->handle, grid, grid, direction);
    pthread_mutex_unlock(&batch->lock);
    grid = (char *)grid + (stage_volume(fft->shape->cells) * stage_complex_bytes(single) << i);
  }
  return check(call, result, "transforming");
}
