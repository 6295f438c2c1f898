// Runs the stages of a butterfly transform or an NTT over a batch, in tiles that fit a core's
// cache. An element's index is row * 2^bits + position. Stages run from the top bit down, in as few
// passes over memory as the tiles allow. Thread-safe.
#ifndef NUFFT_CORE_CPU_GRID_TILED_STAGES_H
#define NUFFT_CORE_CPU_GRID_TILED_STAGES_H

#include "core/cpu/runtime/device.h"
#include "core/operators/grid/rows.h"

enum { CPU_TILE_BITS = 14, CPU_TILE_ELEMENTS = 1 << CPU_TILE_BITS };

// A dense copy of the elements that the stages from `first` up to `end` mix, with 2^carried
// neighbours beside each. The pairs of stage s lie 2^(s - first + carried) apart.
typedef struct cpu_tile {
  void *data;            // followed by room for as many floats, if the elements have 16 bits
  int64_t count, origin; // `origin` is the index of the first element
  int first, end, carried;
} cpu_tile;

typedef struct tiled_stages {
  const grid_rows *rows;
  int bits;
  bool input_reversed, output_reversed; // positions are stored bit-reversed; for words only
  grid_view between;                    // holds the batch from one pass to the next
  void (*transform)(const void *context, const cpu_tile *tile);
  const void *context;
} tiled_stages;

int tiled_stages_passes(int bits);
grid_method tiled_stages_method(int bits);
int64_t tiled_stages_scratch(const cpu_device *device, int bits, int64_t rows);
void tiled_stages_run(const cpu_device *device, const tiled_stages *lines, void *scratch);

#endif
