#include "core/cuda/nufft/fft/pass_lengths.h"

#include "core/cuda/nufft/fft/fft_pass.h"

static bool fits(const cuda_device *device, int64_t length, int64_t row_bytes) {
  return length <= FFT_MAX_LENGTH && (length + FFT_MAX_RADIX) * row_bytes <= device->shared_bytes;
}

// The most even split of a long 1D grid: each of its prime factors goes to the shorter side.
static void split_axis(int64_t cells, int64_t lengths[2]) {
  lengths[0] = lengths[1] = 1;
  for (int prime = 5; prime > 1; prime--)
    for (; prime != 4 && cells % prime == 0; cells /= prime)
      lengths[lengths[1] < lengths[0]] *= prime;
}

int pruned_lengths(const cuda_device *device, const spectrum_shape *shape, int64_t lengths[3]) {
  for (int axis = 0; axis < 3; axis++) lengths[axis] = shape->cells[axis];
  bool first_fits = fits(device, lengths[0], stage_complex_bytes(shape->single));
  if (pruned_joins(device, shape, 1)) {
    split_axis(shape->cells[0], lengths);
    first_fits = fits(device, lengths[0], SECTOR_BYTES);
  }
  if (stage_volume(shape->cells) > UINT32_MAX || !first_fits ||
      !fits(device, lengths[1], SECTOR_BYTES) || !fits(device, lengths[2], SECTOR_BYTES))
    return 0;
  return shape->dim == 1 && lengths[1] > 1 ? 2 : shape->dim;
}

bool pruned_joins(const cuda_device *device, const spectrum_shape *shape, int64_t vectors) {
  int64_t cells = shape->cells[0];
  return shape->dim == 1 && (!fits(device, cells, stage_complex_bytes(shape->single)) ||
                             (cells > LONE_CELLS && vectors < device->multiprocessors * 3 / 4));
}
