#include "core/cpu/grid/tiled_stages.h"

#include "core/cpu/runtime/threads.h"

#include <stdio.h>
#include <string.h>

// The upper passes carry at least 16 neighbours, which fill cache lines and vectors.
enum { UPPER_BITS = CPU_TILE_BITS - 4, BUFFER_BYTES = 8 * CPU_TILE_ELEMENTS };

// One array, and the direction in which a tile's elements move.
typedef struct transfer {
  const grid_view *view;
  int bits;
  bool reversed, storing;
} transfer;

typedef struct pass {
  const tiled_stages *lines;
  int first, end;
  transfer from, to;
  bool idle; // only moves the elements
  char *buffers;
} pass;

int tiled_stages_passes(int bits) {
  return 1 + (int)divide_up(larger(bits - CPU_TILE_BITS, 0), UPPER_BITS);
}

grid_method tiled_stages_method(int bits) {
  int passes = tiled_stages_passes(bits);
  grid_method out;
  snprintf(out.text, sizeof out.text, "%d pass%s in tiles of 2^%d, within a core's cache", passes,
           passes == 1 ? "" : "es", CPU_TILE_BITS);
  return out;
}

static int64_t count_tiles(int bits, int64_t rows) {
  return divide_up(rows << bits, CPU_TILE_ELEMENTS);
}

static int count_workers(const cpu_device *device, int bits, int64_t rows) {
  return threads_workers(device->threads, count_tiles(bits, rows), 2e-9 * (double)(rows << bits));
}

int64_t tiled_stages_scratch(const cpu_device *device, int bits, int64_t rows) {
  return (int64_t)count_workers(device, bits, rows) * BUFFER_BYTES;
}

static int64_t reverse(uint32_t position, int bits) {
  uint32_t word = __builtin_bswap32(position);
  word = (word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f);
  word = (word & 0x33333333) << 2 | (word >> 2 & 0x33333333);
  word = (word & 0x55555555) << 1 | (word >> 1 & 0x55555555);
  return word >> 1 >> (31 - bits);
}

static inline void move(transfer transfer, char *stored, char *buffered, int64_t bytes) {
  memcpy(transfer.storing ? stored : buffered, transfer.storing ? buffered : stored, bytes);
}

// Inlined, so that a constant size becomes a plain load and store.
static inline void move_each(transfer transfer, char *buffered, int64_t index, int64_t count,
                             int64_t bytes) {
  grid_view view = *transfer.view;
  for (int64_t i = index; i < index + count; i++, buffered += bytes) {
    int64_t row = i >> transfer.bits, position = i - (row << transfer.bits);
    if (transfer.reversed) position = reverse((uint32_t)position, transfer.bits);
    char *stored =
        (char *)view.data + (row * view.batch_stride + position * view.element_stride) * bytes;
    move(transfer, stored, buffered, bytes);
  }
}

static void move_run(transfer transfer, char *buffered, int64_t index, int64_t count) {
  const grid_view *view = transfer.view;
  int64_t bytes = element_bytes(view->element);
  if (!transfer.reversed && view->element_stride == 1 &&
      view->batch_stride == (int64_t)1 << transfer.bits) {
    move(transfer, (char *)view->data + index * bytes, buffered, count * bytes);
  } else if (bytes == 2) {
    move_each(transfer, buffered, index, count, 2);
  } else if (bytes == 4) {
    move_each(transfer, buffered, index, count, 4);
  } else {
    move_each(transfer, buffered, index, count, 8);
  }
}

// In a reversed array, the neighbours are the elements that differ in the top bits. A tile of those
// bits therefore moves column by column.
static inline void move_columns(transfer transfer, const cpu_tile *tile, int64_t bytes) {
  grid_view view = *transfer.view;
  int row_bits = tile->end - tile->first;
  int64_t row = tile->origin >> transfer.bits, step = view.element_stride * bytes;
  uint16_t starts[1 << UPPER_BITS];
  for (int i = 0; i < 1 << row_bits; i++)
    starts[i] = (uint16_t)(reverse(i, row_bits) << tile->carried);
  for (int64_t column = 0; column < 1 << tile->carried; column++) {
    char *stored = (char *)view.data + row * view.batch_stride * bytes +
                   reverse((uint32_t)(tile->origin + column), transfer.bits) * step;
    for (int i = 0; i < 1 << row_bits; i++, stored += step)
      move(transfer, stored, (char *)tile->data + (starts[i] + column) * bytes, bytes);
  }
}

static void move_tile(transfer transfer, const cpu_tile *tile) {
  if (transfer.reversed && tile->first) {
    if (transfer.view->element == NUFFT_UINT32)
      move_columns(transfer, tile, 4);
    else
      move_columns(transfer, tile, 8);
    return;
  }
  int64_t run = tile->first ? 1 << tile->carried : tile->count;
  int64_t run_bytes = run * element_bytes(transfer.view->element);
  for (int64_t i = 0; i < tile->count / run; i++)
    move_run(transfer, (char *)tile->data + i * run_bytes, tile->origin + (i << tile->first), run);
}

static void run_tile(const void *context, int64_t number, int worker) {
  const pass *pass = context;
  const tiled_stages *lines = pass->lines;
  cpu_tile tile = {.data = pass->buffers + (int64_t)worker * BUFFER_BYTES,
                   .origin = number << CPU_TILE_BITS,
                   .first = pass->first,
                   .end = pass->end};
  tile.count = smaller(CPU_TILE_ELEMENTS, (lines->rows->count << lines->bits) - tile.origin);
  if (tile.first) {
    tile.carried = CPU_TILE_BITS - (tile.end - tile.first);
    int64_t across = (int64_t)1 << (tile.first - tile.carried);
    tile.origin = (number / across << tile.end) + (number % across << tile.carried);
  }
  move_tile(pass->from, &tile);
  if (!pass->idle) lines->transform(lines->context, &tile);
  move_tile(pass->to, &tile);
}

void tiled_stages_run(const cpu_device *device, const tiled_stages *lines, void *scratch) {
  int bits = lines->bits, passes = tiled_stages_passes(bits);
  int workers = count_workers(device, bits, lines->rows->count);
  int64_t tiles = count_tiles(bits, lines->rows->count);
  transfer output = {&lines->rows->output, bits, lines->output_reversed, true};
  // The lowest bits' pass would scatter a long reversed output, so one more pass writes it.
  bool reorders = lines->output_reversed && passes > 1;
  pass pass = {.lines = lines,
               .end = bits,
               .from = {&lines->rows->input, bits, lines->input_reversed, false},
               .to = {&lines->between, bits, false, true},
               .buffers = scratch};
  for (int left = passes; left > 0; left--, pass.end = pass.first) {
    pass.first = left == 1 ? 0 : pass.end - (pass.end - CPU_TILE_BITS) / (left - 1);
    if (left == 1 && !reorders) pass.to = output;
    threads_run(workers, tiles, run_tile, &pass);
    pass.from = (transfer){&lines->between, bits, false, false};
  }
  if (!reorders) return;
  pass = (struct pass){lines, bits - CPU_TILE_BITS / 2, bits, pass.from, output, true, scratch};
  threads_run(workers, tiles, run_tile, &pass);
}
