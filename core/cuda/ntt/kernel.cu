// The number-theoretic transform.
//
// A block copies a tile to shared memory, transforms it there in rounds of four stages, and copies
// it out. Both copies follow the order of global memory, so bit reversal costs nothing. In a round,
// a thread holds the 16 words that differ in four bits. The rounds are a loop, to fit the
// instruction cache. Integer multiplication bounds the speed of 64-bit words.
#include "core/cuda/grid/tile.cuh"
#include "core/cuda/ntt/pass.h"

namespace {

// A product is upper - correction, which lies between -modulus and modulus.
template <class Word> struct Product { Word upper, correction; };

__device__ Product<uint32_t> montgomery(uint32_t x, uint32_t y, const ntt_field &field) {
  uint64_t whole = (uint64_t)x * y;
  return {(uint32_t)(whole >> 32),
          __umulhi((uint32_t)whole * (uint32_t)field.reciprocal, (uint32_t)field.modulus)};
}

__device__ Product<uint64_t> montgomery(uint64_t x, uint64_t y, const ntt_field &field) {
  unsigned __int128 whole = (unsigned __int128)x * y;
  return {(uint64_t)(whole >> 64), __umul64hi((uint64_t)whole * field.reciprocal, field.modulus)};
}

template <class Word> __device__ Word subtract(Word a, Word b, Word modulus) {
  return a - b + (a < b ? modulus : 0);
}

template <class Word> __device__ Word multiply(Word x, Word y, const ntt_field &field) {
  Product<Word> product = montgomery(x, y, field);
  return subtract(product.upper, product.correction, (Word)field.modulus);
}

// For any modulus: values stay below it.
struct Strict {
  template <class Word> __device__ static void apply_one(Word &a, Word &b, Word modulus) {
    Word sum = subtract(a, modulus - b, modulus);
    b = subtract(a, b, modulus);
    a = sum;
  }
  template <class Word>
  __device__ static void apply(Word &a, Word &b, Word twiddle, const ntt_field &field) {
    b = multiply(b, twiddle, field);
    apply_one(a, b, (Word)field.modulus);
  }
  template <class Word> __device__ static Word reduce(Word value, Word) { return value; }
};

// For a modulus with two bits to spare: values stay below four times it.
struct Lazy {
  // For a value below twice the bound, which is at most half the word's range.
  template <class Word> __device__ static Word lower(Word value, Word bound) {
    Word less = value - bound;
    if (sizeof(Word) == 4) return min(value, less);
    return (std::make_signed_t<Word>)less < 0 ? value : less;
  }
  template <class Word> __device__ static void apply_one(Word &a, Word &b, Word modulus) {
    Word first = lower(a, 2 * modulus), second = lower(b, 2 * modulus);
    a = first + second;
    b = first - second + 2 * modulus;
  }
  template <class Word>
  __device__ static void apply(Word &a, Word &b, Word twiddle, const ntt_field &field) {
    Word modulus = (Word)field.modulus, centre = lower(a, 2 * modulus) + modulus;
    Product<Word> product = montgomery(b, twiddle, field);
    a = centre + product.upper - product.correction;
    b = centre - product.upper + product.correction;
  }
  template <class Word> __device__ static Word reduce(Word value, Word modulus) {
    return lower(lower(value, 2 * modulus), modulus);
  }
};

template <class Word, int COUNT>
struct alignas(COUNT * sizeof(Word) < 16 ? COUNT * sizeof(Word) : 16) Twiddles {
  Word at[COUNT];
};

// `group` is what the positions of a thread's words have above the round's bits. In a
// transform's opening round it is 0, so each stage's first twiddle is 1, which spares half the
// products.
template <class Arithmetic, bool OPENING, int STAGE, class Word>
__device__ void apply_stages(Word (&words)[NTT_ITEMS], uint32_t group, int stages,
                             const ntt_shape &shape) {
  constexpr int DISTANCE = NTT_ITEMS / 2 >> STAGE;
  auto twiddles = settled(static_cast<const Twiddles<Word, 1 << STAGE> *>(shape.twiddles))[group];
#pragma unroll
  for (int i = 0; i < NTT_ITEMS; i++)
    if (OPENING && i < DISTANCE)
      Arithmetic::apply_one(words[i], words[i + DISTANCE], (Word)shape.field.modulus);
    else if (!(i & DISTANCE))
      Arithmetic::apply(words[i], words[i + DISTANCE], twiddles.at[i / (2 * DISTANCE)],
                        shape.field);
  if constexpr (STAGE + 1 < NTT_ROUND_BITS)
    if (STAGE + 1 < stages)
      apply_stages<Arithmetic, OPENING, STAGE + 1>(words, group, stages, shape);
}

__device__ void raise_alarm(uint64_t *alarm, int64_t index) {
  atomicMax(reinterpret_cast<unsigned long long *>(alarm), ~(unsigned long long)index);
}

// The alarm counts elements as they are stored.
__device__ __noinline__ void report(uint64_t *alarm, int64_t index, int bits, bool reversed) {
  raise_alarm(alarm, index - position_of(index, bits) + stored_position(index, bits, reversed));
}

template <class Word> __device__ Word &word_at(char *slots, uint32_t offset) {
  return *reinterpret_cast<Word *>(slots + offset);
}

template <class Word> __device__ void load(char *tile, const ntt_pass &pass, int64_t origin) {
  TileItems source(pass.cover, pass.load.global, origin);
  Word words[NTT_ITEMS] = {}, modulus = (Word)pass.shape.field.modulus;
  source.for_each<NTT_ITEMS>([&](int i) { words[i] = source.at<Word>(i); });
  tile += thread_sum(pass.load.thread_slots);
#pragma unroll
  for (int i = 0; i < NTT_ITEMS; i++) word_at<Word>(tile, pass.load.item_slots[i]) = words[i];
  if (!pass.first) return;
  bool unreduced = false;
#pragma unroll
  for (Word word : words) unreduced |= word >= modulus;
  if (!unreduced) return;
#pragma unroll 1
  for (int i = 0; i < NTT_ITEMS; i++)
    if (word_at<Word>(tile, pass.load.item_slots[i]) >= modulus)
      report(pass.shape.alarm, pass.first_index + source.first + source.walk.item_indices[i],
             pass.cover.bits, source.walk.array.reversed);
}

// Dividing by 4 or more also reduces a lazy word.
template <class Arithmetic, class Word>
__device__ void finish(Word (&words)[NTT_ITEMS], const ntt_shape &shape) {
  Word modulus = (Word)shape.field.modulus;
  if (!shape.divides || shape.bits < 2) {
#pragma unroll
    for (int i = 0; i < NTT_ITEMS; i++) words[i] = Arithmetic::reduce(words[i], modulus);
  }
  if (!shape.divides) return;
#pragma unroll
  for (int i = 0; i < NTT_ITEMS; i++)
    words[i] = subtract<Word>(words[i] >> shape.bits,
                              position_of(words[i], shape.bits) * (modulus >> shape.bits), modulus);
}

template <class Arithmetic, class Word>
__device__ void store(char *tile, const ntt_pass &pass, int64_t origin) {
  Word words[NTT_ITEMS];
  tile += thread_sum(pass.store.thread_slots);
#pragma unroll
  for (int i = 0; i < NTT_ITEMS; i++) words[i] = word_at<Word>(tile, pass.store.item_slots[i]);
  if (pass.last) finish<Arithmetic>(words, pass.shape);
  TileItems target(pass.cover, pass.store.global, origin);
  target.for_each<NTT_ITEMS>([&](int i) { target.at<Word>(i) = words[i]; });
}

// `above` is what the positions of a thread's words have above the pass's bits.
template <class Arithmetic, class Word, bool OPENING>
__device__ void run_round(char *tile, const ntt_round &round, uint32_t above,
                          const ntt_shape &shape) {
  uint32_t upper = threadIdx.x >> round.low_bit;
  uint32_t local = threadIdx.x + (upper << round.low_bit) * (NTT_ITEMS - 1);
  tile += NTT_SLOT(local, NTT_BANK_BITS(sizeof(Word))) * sizeof(Word);
  Word words[NTT_ITEMS];
#pragma unroll
  for (int i = 0; i < NTT_ITEMS; i++) words[i] = word_at<Word>(tile, round.item_slots[i]);
  uint32_t group = OPENING ? 0 : above * (blockDim.x >> round.low_bit) + upper;
  apply_stages<Arithmetic, OPENING, 0>(words, group, round.stages, shape);
#pragma unroll
  for (int i = 0; i < NTT_ITEMS; i++) word_at<Word>(tile, round.item_slots[i]) = words[i];
  __syncthreads();
}

template <class Word, class Arithmetic>
__global__ void __launch_bounds__(1 << (NTT_MAX_TILE_BITS - NTT_ROUND_BITS), 4)
    transform(const __grid_constant__ ntt_pass pass) {
  extern __shared__ double shared[];
  auto *tile = reinterpret_cast<char *>(shared);
  int64_t origin = tile_origin(pass.cover, blockIdx.x);
  await_earlier_kernels();
  load<Word>(tile, pass, origin);
  __syncthreads();

  uint32_t above =
      position_of(origin + thread_sum(pass.carried_indices), pass.cover.bits) >> pass.end;
  bool opening = pass.first && pass.round_count > 0;
  if (opening) run_round<Arithmetic, Word, true>(tile, pass.rounds[0], above, pass.shape);
#pragma unroll 1
  for (int r = opening; r < pass.round_count; r++)
    run_round<Arithmetic, Word, false>(tile, pass.rounds[r], above, pass.shape);
  store<Arithmetic, Word>(tile, pass, origin);
}

template <class Word>
__global__ void fill(Word *twiddles, int64_t count, ntt_field field,
                     const __grid_constant__ ntt_factors factors) {
  await_earlier_kernels();
  int64_t index = item_index();
  if (index >= count) return;
  Word product = (Word)factors.one;
  for (int bit = 0; index >> bit; bit++)
    if (index >> bit & 1) product = multiply(product, (Word)factors.of_bit[bit], field);
  twiddles[index] = product;
}

constexpr int CHECKED_ITEMS = 8;

template <class Word>
__global__ void check(tile_array array, ntt_shape shape, int64_t elements, int64_t first_index) {
  await_earlier_kernels();
  int64_t first = (int64_t)blockIdx.x * CHECKED_ITEMS * ITEM_THREADS + threadIdx.x;
  Word words[CHECKED_ITEMS] = {};
#pragma unroll
  for (int i = 0; i < CHECKED_ITEMS; i++)
    if (first + i * ITEM_THREADS < elements)
      words[i] = *reinterpret_cast<Word *>(address_of(array, shape.bits, first + i * ITEM_THREADS));
#pragma unroll
  for (int i = 0; i < CHECKED_ITEMS; i++)
    if (words[i] >= shape.field.modulus)
      raise_alarm(shape.alarm, first_index + first + i * ITEM_THREADS);
}

template <class Use> cudaError_t with_word(const ntt_shape &shape, Use use) {
  return shape.element == NUFFT_UINT32 ? use(uint32_t()) : use(uint64_t());
}

} // namespace

cudaError_t ntt_launch(const ntt_pass *pass, int shared_limit, cuda_queue queue) {
  return with_word(pass->shape, [&](auto word) {
    using Word = decltype(word);
    bool lazy = pass->shape.field.modulus >> (8 * sizeof word - 2) == 0;
    int slots = NTT_SLOT(pass->threads * NTT_ITEMS, NTT_BANK_BITS(sizeof word));
    return launch_tiles(lazy ? transform<Word, Lazy> : transform<Word, Strict>, *pass,
                        pass->cover.tiles, slots * (int)sizeof word, shared_limit, queue);
  });
}

cudaError_t ntt_launch_fill(const ntt_shape *shape, const ntt_factors *factors, void *twiddles,
                            int64_t count, cuda_queue queue) {
  return with_word(*shape, [&](auto word) {
    using Word = decltype(word);
    return launch_items(fill<Word>, count, queue, (Word *)twiddles, count, shape->field, *factors);
  });
}

cudaError_t ntt_launch_check(const ntt_shape *shape, const grid_rows *rows, cuda_queue queue) {
  int64_t elements = rows->count << shape->bits;
  return with_word(*shape, [&](auto word) {
    return launch_items(check<decltype(word)>, blocks_for(elements, CHECKED_ITEMS), queue,
                        tile_array_make(&rows->input, false), *shape, elements,
                        rows->first << shape->bits);
  });
}
