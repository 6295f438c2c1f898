// The choices behind a point set on the GPU: how it is binned, sorted and shared between blocks,
// and what that will cost. Pure arithmetic on the shape and the device's properties.
#ifndef NUFFT_CORE_CUDA_TILING_H
#define NUFFT_CORE_CUDA_TILING_H

#include "core/cuda/device.h"
#include "core/cuda/tiles.h"

typedef struct tiling_choice {
  tiling tiling;
  int key_bits;
  bool sorted;
  bool gathered; // interpolated values return to the caller's order in a pass of their own
  uint32_t chunk;
  bool wide; // single precision is spread onto a grid of doubles
} tiling_choice;

// False if the keys or a plane's cells cannot be numbered in 32 bits.
bool tiling_choose(const cuda_device *device, const points_shape *shape, tiling_choice *choice);

// Once the most points that share a key are known, keeps the additions into one cell in bounds.
void tiling_allow_for_pile(const cuda_device *device, double pile, double max_additions,
                           tiling_choice *choice);

double tiling_cost(const void *device, const points_shape *shape);

#endif
