// Divides an NTT's stages among passes over memory, and lays out each pass.
#include "core/cuda/ntt/pass.h"
#include "core/cuda/runtime/device.h"

#include <stdio.h>

// Memory is fetched 2^6 bytes at a time.
enum { LEAST_TILE_BITS = 11, FETCH_BITS = 6 };

// The passes share the bits evenly, from the top down. Each fills its tile with the bits that lie
// closest in memory.
typedef struct division {
  int tile_bits, passes;
} division;

static division divide(const ntt_shape *shape) {
  int run_bits = FETCH_BITS - __builtin_ctzll(element_bytes(shape->element));
  division made = {.tile_bits = LEAST_TILE_BITS, .passes = 1};
  if (shape->bits <= NTT_MAX_TILE_BITS) run_bits = 0;
  while (made.passes * (NTT_MAX_TILE_BITS - run_bits) < shape->bits) made.passes++;
  while (made.passes * (made.tile_bits - run_bits) < shape->bits) made.tile_bits++;
  return made;
}

// The first of several passes turns the order round, so it cannot write over its own input.
static bool needs_scratch(const ntt_shape *shape) {
  return shape->in_place && shape->input_reversed != shape->output_reversed &&
         divide(shape).passes > 1;
}

static int64_t scratch_bytes(const void *device, const ntt_shape *shape, int64_t rows) {
  (void)device;
  return needs_scratch(shape) ? rows * element_bytes(shape->element) << shape->bits : 0;
}

// The bits that a pass carries along, and then its own. Only one of the two arrays can lack its
// closest bits among the pass's own, and they are the top ones if both are reversed.
static tile_bits choose_tile(int bits, int size, int first, int end, bool reversed) {
  int carried = size - (end - first), below = first, above = bits - end;
  if (reversed && above > carried) above = carried;
  if (reversed) below = carried - above < below ? carried - above : below;
  if (below > carried) below = carried;
  tile_bits tile = {0};
  tile_bits_add(&tile, 0, below);
  // Beyond the top of a position come the rows.
  int start = carried - below < bits - end ? bits - (carried - below) : end;
  tile_bits_add(&tile, start, start + carried - below);
  tile_bits_add(&tile, first, end);
  return tile;
}

static uint32_t slot_of(uint32_t local, nufft_type element) {
  uint32_t bytes = (uint32_t)element_bytes(element);
  return bytes * NTT_SLOT(local, NTT_BANK_BITS(bytes));
}

// Neighbouring threads take the words that lie closest.
static ntt_walk walk_of(tile_array array, const ntt_shape *shape, const tile_bits *tile) {
  int64_t distances[TILE_MAX_BITS];
  tile_bits by_distance = {0};
  for (int bit = 0; bit < tile->count; bit++) {
    distances[bit] = tile_offset(&array, shape->bits, 1U << tile->at[bit]);
    int i = by_distance.count++;
    for (; i > 0 && distances[by_distance.at[i - 1]] > distances[bit]; i--)
      by_distance.at[i] = by_distance.at[i - 1];
    by_distance.at[i] = bit;
  }
  tile_bits threads = {0}, items = {0}, item_bits = {0};
  int thread_bits = tile->count - NTT_ROUND_BITS;
  tile_bits_take(&item_bits, &by_distance, thread_bits, tile->count);
  for (int i = 0; i < tile->count; i++)
    tile_bits_take(i < thread_bits ? &threads : &items, tile, by_distance.at[i],
                   by_distance.at[i] + 1);
  ntt_walk walk = {.global = tile_walk_make(array, shape->bits, &threads, &items)};
  for (int i = 0; i < thread_bits; i++)
    walk.thread_slots[i] = slot_of(1U << by_distance.at[i], shape->element);
  for (int i = 0; i < NTT_ITEMS; i++)
    walk.item_slots[i] = slot_of(tile_bits_spread(&item_bits, i), shape->element);
  return walk;
}

// A short round comes first, where its four bits still lie within the pass's own bits.
static void add_rounds(ntt_pass *pass, int size, int stages) {
  for (int top = size; stages > 0;) {
    ntt_round *round = &pass->rounds[pass->round_count++];
    round->low_bit = top - NTT_ROUND_BITS;
    round->stages = (stages - 1) % NTT_ROUND_BITS + 1;
    for (uint32_t i = 0; i < NTT_ITEMS; i++)
      round->item_slots[i] = slot_of(i << round->low_bit, pass->shape.element);
    top -= round->stages;
    stages -= round->stages;
  }
}

static ntt_pass lay_out(const ntt_shape *shape, const grid_rows *rows, tile_array from,
                        tile_array to, int size, int first, int end) {
  tile_bits tile = choose_tile(shape->bits, size, first, end, from.reversed && to.reversed);
  ntt_pass pass = {.cover = tile_cover_make(&tile, shape->bits, rows->count),
                   .load = walk_of(from, shape, &tile),
                   .store = walk_of(to, shape, &tile),
                   .threads = 1 << (size - NTT_ROUND_BITS),
                   .end = end,
                   .first = end == shape->bits,
                   .last = first == 0,
                   .first_index = rows->first << shape->bits,
                   .shape = *shape};
  for (int i = 0; i < size - (end - first) && i < size - NTT_ROUND_BITS; i++)
    pass.carried_indices[i] = 1U << tile.at[i];
  // Blocks that run together then work on neighbouring memory.
  if (from.reversed && to.reversed && shape->bits > size)
    pass.cover.turned_bits = shape->bits - size;
  add_rounds(&pass, size, end - first);
  return pass;
}

static int run(const backend_call *call, const ntt_shape *shape, const grid_rows *rows,
               void *scratch) {
  const cuda_device *device = call->device;
  division plan = divide(shape);
  grid_view spare = {scratch, shape->element, (int64_t)1 << shape->bits, 1};
  tile_array from = tile_array_make(&rows->input, shape->input_reversed);
  cudaError_t result = cudaSuccess;
  for (int left = plan.passes, end = shape->bits; left > 0 && !result; left--) {
    int first = end - (end + left - 1) / left;
    tile_array to = tile_array_make(left > 1 && needs_scratch(shape) ? &spare : &rows->output,
                                    shape->output_reversed);
    ntt_pass pass = lay_out(shape, rows, from, to, plan.tile_bits, first, end);
    // A pass starts where the last one ended, which is still in L2.
    pass.cover.backwards = (plan.passes - left) % 2;
    result = ntt_launch(&pass, device->shared_bytes, cuda_queue_of(call));
    from = to;
    end = first;
  }
  return cuda_check(call, result, "running an NTT");
}

static int fill(const backend_call *call, const ntt_shape *shape, const ntt_factors *factors,
                void *twiddles, int64_t count) {
  return cuda_check(call, ntt_launch_fill(shape, factors, twiddles, count, cuda_queue_of(call)),
                    "computing an NTT's twiddles");
}

static void release(const backend_call *call, void *twiddles, int64_t bytes) {
  // Holders let go of a table as soon as they have enqueued their work.
  cudaDeviceSynchronize();
  call->release(call, twiddles, bytes);
}

static int check(const backend_call *call, const ntt_shape *shape, const grid_rows *rows) {
  return cuda_check(call, ntt_launch_check(shape, rows, cuda_queue_of(call)),
                    "checking an NTT's input");
}

static grid_method method(const void *device, const ntt_shape *shape) {
  (void)device;
  division plan = divide(shape);
  grid_method out;
  snprintf(out.text, sizeof out.text, "%d pass%s in tiles of 2^%d, with Montgomery products",
           plan.passes, plan.passes == 1 ? "" : "es", plan.tile_bits);
  return out;
}

const ntt_stages cuda_ntt_stages = {.method = method,
                                    .fill = fill,
                                    .release = release,
                                    .scratch_bytes = scratch_bytes,
                                    .check = check,
                                    .run = run};
