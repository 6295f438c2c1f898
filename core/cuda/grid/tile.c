#include "core/cuda/grid/tile.h"

void tile_bits_add(tile_bits *list, int first, int end) {
  for (int bit = first; bit < end; bit++) list->at[list->count++] = bit;
}

void tile_bits_take(tile_bits *list, const tile_bits *from, int first, int end) {
  for (int i = first; i < end; i++) list->at[list->count++] = from->at[i];
}

uint32_t tile_bits_spread(const tile_bits *list, uint32_t number) {
  uint32_t index = 0;
  for (int i = 0; i < list->count; i++) index |= (number >> i & 1) << list->at[i];
  return index;
}

tile_cover tile_cover_make(const tile_bits *tile, int bits, int64_t rows) {
  tile_cover cover = {.bits = bits, .elements = rows << bits};
  cover.tiles = ((cover.elements - 1) >> tile->count) + 1;
  uint64_t left = cover.span = tile_bits_spread(tile, UINT32_MAX);
  for (int run = 0; left; run++) {
    int first = __builtin_ctzll(left), count = __builtin_ctzll(~(left >> first));
    cover.runs[run].first = first;
    cover.runs[run].count = count;
    left = left >> (first + count) << (first + count);
  }
  return cover;
}

tile_array tile_array_make(const grid_view *view, bool reversed) {
  int64_t bytes = element_bytes(view->element);
  return (tile_array){view->data, view->batch_stride * bytes, view->element_stride * bytes,
                      reversed};
}

static int64_t bit_offset(const tile_array *array, int bits, int bit) {
  if (bit >= bits) return array->row_bytes << (bit - bits);
  return array->element_bytes << (array->reversed ? bits - 1 - bit : bit);
}

int64_t tile_offset(const tile_array *array, int bits, uint32_t index) {
  int64_t offset = 0;
  for (; index; index &= index - 1) offset += bit_offset(array, bits, __builtin_ctz(index));
  return offset;
}

tile_walk tile_walk_make(tile_array array, int bits, const tile_bits *threads,
                         const tile_bits *items) {
  tile_walk walk = {.array = array};
  for (int i = 0; i < threads->count; i++) walk.thread_indices[i] = 1U << threads->at[i];
  for (int item = 0; item < 1 << items->count; item++) {
    walk.item_indices[item] = tile_bits_spread(items, item);
    walk.item_offsets[item] = tile_offset(&array, bits, walk.item_indices[item]);
  }
  return walk;
}
