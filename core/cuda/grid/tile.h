// How the butterfly and NTT kernels find their data. An element's index is row * 2^bits + position.
// A block works on a tile: all the indices that differ only in a chosen set of bits. Some of those
// bits number its threads, and the rest each thread's items.
//
// An address is a sum of one term for each bit of the index, whatever the strides, and even if the
// position is stored bit-reversed. So the host adds up the items' terms once, and one kernel serves
// every length, layout and pass. All of these are plain values.
#ifndef NUFFT_CORE_CUDA_GRID_TILE_H
#define NUFFT_CORE_CUDA_GRID_TILE_H

#include "core/cuda/runtime/queue.h"
#include "core/operators/grid/rows.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { TILE_MAX_THREAD_BITS = 10, TILE_MAX_ITEMS = 32, TILE_MAX_BITS = 16, TILE_MAX_RUNS = 3 };

// An ordered choice of an index's bits.
typedef struct tile_bits {
  int count;
  int at[TILE_MAX_BITS];
} tile_bits;

// The tiles of one launch.
typedef struct tile_cover {
  int bits;
  int64_t elements, tiles;
  bool backwards;  // the first block takes the last tile
  int turned_bits; // this many low bits of a tile's number are reversed, to follow a reversed array
  uint32_t span;   // from a tile's lowest index to its highest
  struct {
    int first, count;
  } runs[TILE_MAX_RUNS]; // of a tile's bits, rising
} tile_cover;

// An array as a kernel addresses it.
typedef struct tile_array {
  char *data;
  int64_t row_bytes, element_bytes; // the strides
  bool reversed;
} tile_array;

// One way for a block to read or write its tile.
typedef struct tile_walk {
  tile_array array;
  uint32_t thread_indices[TILE_MAX_THREAD_BITS]; // for each bit of a thread's number
  uint32_t item_indices[TILE_MAX_ITEMS];
  int64_t item_offsets[TILE_MAX_ITEMS]; // in bytes
} tile_walk;

// Appends the bits from `first` up to, but not including, `end`.
void tile_bits_add(tile_bits *list, int first, int end);

// Appends some of another list's entries.
void tile_bits_take(tile_bits *list, const tile_bits *from, int first, int end);

// The index in which the list's bit j is bit j of `number`.
uint32_t tile_bits_spread(const tile_bits *list, uint32_t number);

tile_cover tile_cover_make(const tile_bits *tile, int bits, int64_t rows);
tile_array tile_array_make(const grid_view *view, bool reversed);
tile_walk tile_walk_make(tile_array array, int bits, const tile_bits *threads,
                         const tile_bits *items);

// The distance in bytes from index 0.
int64_t tile_offset(const tile_array *array, int bits, uint32_t index);

#ifdef __cplusplus
}
#endif
#endif
