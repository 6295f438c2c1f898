// The number-theoretic transform as a back end sees it.
//
// It runs from the top bit of a position down. The stage of bit s replaces the pair (a, b) at
// position i by (a + t b, a - t b), where t is twiddle i >> (s + 1). Position i then holds output
// number reverse(i). The inverse is the same, with the inverse root and a final scaling.
//
// Products are Montgomery's: with R = 2^32 or 2^64, the product of x and y is x y / R. Twiddles
// carry a factor R, so that the data needs no conversion. The inverse of the length 2^n is
// -(modulus >> n), so x / 2^n is (x >> n) - (x mod 2^n) (modulus >> n), which takes one plain
// product.
#ifndef NUFFT_CORE_OPERATORS_NTT_STAGES_H
#define NUFFT_CORE_OPERATORS_NTT_STAGES_H

#include "core/engine/backend.h"
#include "core/operators/grid/rows.h"

typedef struct ntt_field {
  uint64_t modulus;
  uint64_t reciprocal; // of the modulus, modulo 2^64
} ntt_field;

// Twiddle k is the product of the factors whose bits are set in k.
typedef struct ntt_factors {
  uint64_t one; // R
  uint64_t of_bit[GRID_MAX_BITS];
} ntt_factors;

typedef struct ntt_shape {
  nufft_type element;
  int bits; // the length is 2^bits
  ntt_field field;
  bool input_reversed;  // position i of the input is element reverse(i)
  bool output_reversed; // likewise
  bool in_place;
  bool divides;         // by the length, at the end
  const void *twiddles; // resident; half the length, rounded up
  // Resident. Raised to the complement of the index, within the batch, of each unreduced input. It
  // so stays 0 if there is none, and else tells the first.
  uint64_t *alarm;
} ntt_shape;

typedef struct ntt_stages {
  grid_method (*method)(const void *device, const ntt_shape *shape);
  int (*fill)(const backend_call *call, const ntt_shape *shape, const ntt_factors *factors,
              void *twiddles, int64_t count);
  // Waits for all work that may read them.
  void (*release)(const backend_call *call, void *twiddles, int64_t bytes);
  // For one call of `run` with at most this many rows.
  int64_t (*scratch_bytes)(const void *device, const ntt_shape *shape, int64_t rows);
  // Only raises the alarm.
  int (*check)(const backend_call *call, const ntt_shape *shape, const grid_rows *rows);
  // Raises the alarm too.
  int (*run)(const backend_call *call, const ntt_shape *shape, const grid_rows *rows,
             void *scratch);
} ntt_stages;

#endif
