// One launch of the NTT kernel, which applies the stages of a run of bits.
#ifndef NUFFT_CORE_CUDA_NTT_PASS_H
#define NUFFT_CORE_CUDA_NTT_PASS_H

#include "core/cuda/grid/tile.h"
#include "core/operators/ntt/stages.h"

#ifdef __cplusplus
extern "C" {
#endif

// A thread holds 16 words, so a round covers four bits.
enum { NTT_ROUND_BITS = 4, NTT_ITEMS = 1 << NTT_ROUND_BITS, NTT_MAX_TILE_BITS = 12 };

// A word's local index is its number within the tile, with the pass's own bits on top. Its slot in
// shared memory leaves gaps, so that any neighbouring bits of a local index lead to different
// banks.
#define NTT_BANK_BITS(word_bytes) ((word_bytes) == 8 ? 4 : 5)
#define NTT_SLOT(local, bank_bits)                                                                 \
  ((local) + ((local) >> (bank_bits)) + ((local) >> 2 * (bank_bits)))

// A walk through global memory, and the slots that it meets. Here slots are offsets in bytes.
typedef struct ntt_walk {
  tile_walk global;
  uint32_t thread_slots[TILE_MAX_THREAD_BITS], item_slots[NTT_ITEMS];
} ntt_walk;

typedef struct ntt_round {
  int low_bit; // the lowest of the four bits of a local index in which a thread's words differ
  int stages;  // from the highest of them down
  uint32_t item_slots[NTT_ITEMS];
} ntt_round;

typedef struct ntt_pass {
  tile_cover cover;
  ntt_walk load, store;
  int threads, round_count;
  ntt_round rounds[NTT_MAX_TILE_BITS / NTT_ROUND_BITS];
  int end;                                        // the bit above the pass's own
  uint32_t carried_indices[TILE_MAX_THREAD_BITS]; // for the bits of a local index below them
  bool first, last;
  int64_t first_index; // of the launch, within the batch
  ntt_shape shape;
} ntt_pass;

cudaError_t ntt_launch(const ntt_pass *pass, int shared_limit, cuda_queue queue);
cudaError_t ntt_launch_fill(const ntt_shape *shape, const ntt_factors *factors, void *twiddles,
                            int64_t count, cuda_queue queue);
cudaError_t ntt_launch_check(const ntt_shape *shape, const grid_rows *rows, cuda_queue queue);

#ifdef __cplusplus
}
#endif
#endif
