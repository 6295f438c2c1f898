// The NTT on the CPU.
#include "core/operators/ntt/stages.h"
#include "core/cpu/grid/tiled_stages.h"
#include "core/cpu/runtime/threads.h"

// The functions that take `wide`, for 64-bit words, are compiled once for each of its values.
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED uint64_t word_at(const void *words, int64_t i, bool wide) {
  return wide ? ((const uint64_t *)words)[i] : ((const uint32_t *)words)[i];
}

SPECIALISED void set_word(void *words, int64_t i, uint64_t value, bool wide) {
  if (wide)
    ((uint64_t *)words)[i] = value;
  else
    ((uint32_t *)words)[i] = (uint32_t)value;
}

// With a mask, since a branch could not be predicted.
SPECIALISED uint64_t subtract(uint64_t a, uint64_t b, uint64_t modulus, bool wide) {
  if (wide) return a - b + (modulus & -(uint64_t)(a < b));
  return (uint32_t)a - (uint32_t)b + ((uint32_t)modulus & -(uint32_t)((uint32_t)a < (uint32_t)b));
}

SPECIALISED uint64_t multiply(uint64_t x, uint64_t y, ntt_field field, bool wide) {
  if (wide) {
    unsigned __int128 whole = (unsigned __int128)x * y;
    unsigned __int128 correction =
        (unsigned __int128)((uint64_t)whole * field.reciprocal) * field.modulus;
    return subtract((uint64_t)(whole >> 64), (uint64_t)(correction >> 64), field.modulus, wide);
  }
  uint64_t whole = (uint64_t)(uint32_t)x * (uint32_t)y;
  uint32_t multiple = (uint32_t)whole * (uint32_t)field.reciprocal;
  return subtract(whole >> 32, (uint64_t)multiple * (uint32_t)field.modulus >> 32, field.modulus,
                  wide);
}

SPECIALISED void apply_stage(const ntt_shape *shape, const cpu_tile *tile, int stage,
                             int64_t distance, bool wide) {
  ntt_field field = shape->field;
  void *words = tile->data;
  int64_t count = tile->count;
  int64_t group = tile->origin >> (stage + 1), mask = (1 << (shape->bits - stage - 1)) - 1;
  for (int64_t block = 0; block < count; block += 2 * distance, group++) {
    uint64_t twiddle = word_at(shape->twiddles, group & mask, wide);
    for (int64_t offset = 0; offset < distance; offset++) {
      int64_t i = block + offset;
      uint64_t a = word_at(words, i, wide);
      uint64_t product = multiply(word_at(words, i + distance, wide), twiddle, field, wide);
      set_word(words, i, subtract(a, field.modulus - product, field.modulus, wide), wide);
      set_word(words, i + distance, subtract(a, product, field.modulus, wide), wide);
    }
  }
}

SPECIALISED void transform_words(const ntt_shape *shape, const cpu_tile *tile, bool wide) {
  for (int stage = tile->end - 1; stage >= tile->first; stage--) {
    // Close pairs get loops of their own, which the compiler unrolls.
    int64_t distance = (int64_t)1 << (stage - tile->first + tile->carried);
    if (distance == 1)
      apply_stage(shape, tile, stage, 1, wide);
    else if (distance == 2)
      apply_stage(shape, tile, stage, 2, wide);
    else if (distance == 4)
      apply_stage(shape, tile, stage, 4, wide);
    else
      apply_stage(shape, tile, stage, distance, wide);
  }
  if (tile->first > 0 || !shape->divides) return;
  uint64_t modulus = shape->field.modulus, mask = (1U << shape->bits) - 1;
  for (int64_t i = 0; i < tile->count; i++) {
    uint64_t word = word_at(tile->data, i, wide), low = (word & mask) * (modulus >> shape->bits);
    set_word(tile->data, i, subtract(word >> shape->bits, low, modulus, wide), wide);
  }
}

// The loader chooses a clone before ThreadSanitizer can run instrumented code.
#if defined __x86_64__ && !defined __SANITIZE_THREAD__
__attribute__((target_clones("avx2", "default")))
#endif
static void
transform(const void *context, const cpu_tile *tile) {
  const ntt_shape *shape = context;
  if (shape->element == NUFFT_UINT64)
    transform_words(shape, tile, true);
  else
    transform_words(shape, tile, false);
}

// Each bit doubles the table.
static int fill(const backend_call *call, const ntt_shape *shape, const ntt_factors *factors,
                void *twiddles, int64_t count) {
  (void)call;
  bool wide = shape->element == NUFFT_UINT64;
  set_word(twiddles, 0, factors->one, wide);
  for (int64_t bit = 0, done = 1; done < count; bit++, done *= 2)
    for (int64_t i = 0; i < done; i++)
      set_word(twiddles, done + i,
               multiply(word_at(twiddles, i, wide), factors->of_bit[bit], shape->field, wide),
               wide);
  return NUFFT_OK;
}

static void release(const backend_call *call, void *twiddles, int64_t bytes) {
  call->release(call, twiddles, bytes);
}

static int check(const backend_call *call, const ntt_shape *shape, const grid_rows *rows) {
  (void)call;
  const grid_view *input = &rows->input;
  bool wide = shape->element == NUFFT_UINT64;
  for (int64_t row = 0; row < rows->count; row++)
    for (int64_t i = 0; i < (int64_t)1 << shape->bits; i++) {
      int64_t offset = row * input->batch_stride + i * input->element_stride;
      if (word_at(input->data, offset, wide) < shape->field.modulus) continue;
      uint64_t alarm = ~(uint64_t)(((rows->first + row) << shape->bits) + i);
      if (alarm > *shape->alarm) *shape->alarm = alarm;
      return NUFFT_OK;
    }
  return NUFFT_OK;
}

// Between passes, the batch waits in order after the tiles' buffers.
static int64_t scratch_bytes(const void *device, const ntt_shape *shape, int64_t rows) {
  int64_t between = rows * element_bytes(shape->element) << shape->bits;
  return tiled_stages_scratch(device, shape->bits, rows) +
         (tiled_stages_passes(shape->bits) > 1 ? between : 0);
}

static int run(const backend_call *call, const ntt_shape *shape, const grid_rows *rows,
               void *scratch) {
  char *between = (char *)scratch + tiled_stages_scratch(call->device, shape->bits, rows->count);
  tiled_stages lines = {.rows = rows,
                        .bits = shape->bits,
                        .input_reversed = shape->input_reversed,
                        .output_reversed = shape->output_reversed,
                        .between = {between, shape->element, (int64_t)1 << shape->bits, 1},
                        .transform = transform,
                        .context = shape};
  int status = check(call, shape, rows);
  if (!*shape->alarm) tiled_stages_run(call->device, &lines, scratch);
  return status;
}

static grid_method method(const void *device, const ntt_shape *shape) {
  (void)device;
  return tiled_stages_method(shape->bits);
}

const ntt_stages cpu_ntt_stages = {.method = method,
                                   .fill = fill,
                                   .release = release,
                                   .scratch_bytes = scratch_bytes,
                                   .check = check,
                                   .run = run};
