#include "core/cuda/nufft/fft/pass_lengths.h"

#include "core/cuda/nufft/fft/fft_pass.h"

static bool fits(const cuda_device *device, int64_t length, int64_t row_bytes) {
  return length <= FFT_MAX_LENGTH && (length + FFT_MAX_RADIX) * row_bytes <= device->shared_bytes;
}

bool pruned_splits(const cuda_device *device, const spectrum_shape *shape, int axis,
                   int64_t vectors) {
  int64_t cells = shape->cells[axis];
  if (axis > 0) return !fits(device, cells, SECTOR_BYTES);
  int64_t lines = vectors * (stage_volume(shape->cells) / cells);
  return !fits(device, cells, stage_complex_bytes(shape->single)) ||
         (cells > LONE_CELLS && lines < device->multiprocessors * 3 / 4);
}

// The split is the most even one: each prime factor goes to the shorter side.
int pruned_lengths(const cuda_device *device, const spectrum_shape *shape, int axis,
                   int64_t lengths[2]) {
  int64_t cells = lengths[0] = shape->cells[axis];
  lengths[1] = 1;
  if (!pruned_splits(device, shape, axis, 1)) return 1;
  lengths[0] = 1;
  for (int prime = 5; prime > 1; prime--)
    for (; prime != 4 && cells % prime == 0; cells /= prime)
      lengths[lengths[1] < lengths[0]] *= prime;
  return 2;
}

bool pruned_takes(const cuda_device *device, const spectrum_shape *shape) {
  for (int axis = 0; axis < shape->dim; axis++) {
    int64_t lengths[2];
    if (pruned_lengths(device, shape, axis, lengths) == 2 &&
        !(fits(device, lengths[0], SECTOR_BYTES) && fits(device, lengths[1], SECTOR_BYTES)))
      return false;
  }
  return stage_volume(shape->cells) <= UINT32_MAX;
}
