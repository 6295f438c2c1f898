// The variant's SIMD vectors, in the compiler's portable notation but for a few steps that GCC
// compiles badly for AVX-512. No load or store here needs more than the alignment of a real.
#ifndef NUFFT_CORE_CPU_NUFFT_GENERIC_VECTOR_H
#define NUFFT_CORE_CPU_NUFFT_GENERIC_VECTOR_H

#include "core/cpu/nufft/generic/variant.h"

#include <string.h>
#if VECTOR_BYTES == 64
#include <immintrin.h>
#endif

// A vector holds whole complex cells. Shuffles are cheapest within a quad of 16 bytes.
typedef real vector __attribute__((vector_size(VECTOR_BYTES)));
typedef real loose_vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real))));
typedef real half_vector __attribute__((vector_size(VECTOR_BYTES / 2)));
typedef real quad __attribute__((vector_size(16)));
typedef real complex_pair __attribute__((vector_size(2 * sizeof(real))));
enum {
  LANES = VECTOR_BYTES / sizeof(real),
  VECTOR_CELLS = LANES / 2,
  QUAD_LANES = 16 / sizeof(real),
};

#if VECTOR_BYTES == 64 || defined __aarch64__
enum { VECTOR_REGISTERS = 32 };
#else
enum { VECTOR_REGISTERS = 16 };
#endif

// SHUFFLE(a, b, f) is the vector whose lane i is lane f(i) of a and b, laid end to end.
#define LANES_2(f, i) f(i), f((i) + 1)
#define LANES_4(f, i) LANES_2(f, i), LANES_2(f, (i) + 2)
#define LANES_8(f, i) LANES_4(f, i), LANES_4(f, (i) + 4)
#if VECTOR_BYTES << VARIANT_SINGLE == 128
#define EACH_LANE(f) LANES_8(f, 0), LANES_8(f, 8)
#elif VECTOR_BYTES << VARIANT_SINGLE == 64
#define EACH_LANE(f) LANES_8(f, 0)
#elif VECTOR_BYTES << VARIANT_SINGLE == 32
#define EACH_LANE(f) LANES_4(f, 0)
#else
#define EACH_LANE(f) LANES_2(f, 0)
#endif
#define SHUFFLE(a, b, f) __builtin_shufflevector(a, b, EACH_LANE(f))

#define LANE_EVEN(i) (2 * (i))
#define LANE_ODD(i) (2 * (i) + 1)
#define LANE_TWICE(i) ((i) / 2)
#define LANE_ZIP_LOW(i) ((i) / 2 + (i) % 2 * LANES)
#define LANE_ZIP_HIGH(i) (LANE_ZIP_LOW(i) + LANES / 2)
#define LANE_QUAD_ZIP_LOW(i) ((i) / QUAD_LANES * QUAD_LANES + LANE_ZIP_LOW((i) % QUAD_LANES))
#define LANE_QUAD_ZIP_HIGH(i) (LANE_QUAD_ZIP_LOW(i) + QUAD_LANES / 2)

SPECIALISED vector vector_load(const real *from) {
  vector value;
  memcpy(&value, from, sizeof value);
  return value;
}

SPECIALISED void vector_store(real *to, vector value) { memcpy(to, &value, sizeof value); }

// These two touch only the lanes from `begin` up to `end`, which lie within two vectors' length of
// the vector. The other lanes load as zero.
#if VECTOR_BYTES == 64
SPECIALISED uint32_t lane_mask(int64_t begin, int64_t end) {
  return (uint32_t)((((uint64_t)1 << (end + LANES)) - ((uint64_t)1 << (begin + LANES))) >> LANES);
}

SPECIALISED vector vector_load_lanes(const real *from, int64_t begin, int64_t end) {
  return VARIANT_SINGLE ? (vector)_mm512_maskz_loadu_ps(lane_mask(begin, end), from)
                        : (vector)_mm512_maskz_loadu_pd(lane_mask(begin, end), from);
}

SPECIALISED void vector_store_lanes(real *to, vector value, int64_t begin, int64_t end) {
  if (VARIANT_SINGLE) _mm512_mask_storeu_ps(to, lane_mask(begin, end), (__m512)value);
  if (!VARIANT_SINGLE) _mm512_mask_storeu_pd(to, lane_mask(begin, end), (__m512d)value);
}
#else
SPECIALISED vector vector_load_lanes(const real *from, int64_t begin, int64_t end) {
  if (begin <= 0 && end >= LANES) return vector_load(from);
  vector value = {0};
  for (int lane = 0; lane < LANES; lane++)
    value[lane] = lane >= begin && lane < end ? from[lane] : 0;
  return value;
}

SPECIALISED void vector_store_lanes(real *to, vector value, int64_t begin, int64_t end) {
  if (begin <= 0 && end >= LANES) {
    vector_store(to, value);
    return;
  }
  for (int lane = 0; lane < LANES; lane++)
    if (lane >= begin && lane < end) to[lane] = value[lane];
}
#endif

SPECIALISED quad quad_load(const real *from) {
  quad value;
  memcpy(&value, from, sizeof value);
  return value;
}

SPECIALISED quad vector_quad(vector whole, int index) {
  union {
    vector whole;
    quad quads[LANES / QUAD_LANES];
  } both = {whole};
  return both.quads[index];
}

SPECIALISED complex_pair pair_load(const real *from) {
  complex_pair value;
  memcpy(&value, from, sizeof value);
  return value;
}

SPECIALISED void pair_store(real *to, complex_pair value) { memcpy(to, &value, sizeof value); }

SPECIALISED complex_pair pair_multiply(complex_pair a, complex_pair b) {
  return a * b[0] + (complex_pair){a[1], a[0]} * (complex_pair){-b[1], b[1]};
}

// One complex value in every cell.
SPECIALISED vector vector_repeat(const real *from) {
#if VARIANT_SINGLE
  typedef int64_t words __attribute__((vector_size(VECTOR_BYTES)));
  int64_t word;
  memcpy(&word, from, sizeof word);
  return (vector)(word + (words){0});
#elif VECTOR_BYTES == 64
  return (vector)_mm512_broadcast_f64x2((__m128d)pair_load(from));
#else
#define LANE_PAIR(i) ((i) % 2)
  complex_pair value = pair_load(from);
  return SHUFFLE(value, value, LANE_PAIR);
#endif
}

// One real for each cell, in both its parts. Reads up to a quad.
SPECIALISED vector vector_load_twice(const real *from) {
#if VECTOR_BYTES == 64
  half_vector half;
  memcpy(&half, from, sizeof half);
  vector cells = (vector)_mm512_castps256_ps512((__m256)half);
#else
  quad cells = quad_load(from);
#endif
  return SHUFFLE(cells, cells, LANE_TWICE);
}

SPECIALISED complex_pair quad_add_cells(quad cells) {
#if VARIANT_SINGLE
  cells += __builtin_shufflevector(cells, cells, 2, 3, 2, 3);
#endif
  return __builtin_shufflevector(cells, cells, 0, 1);
}

SPECIALISED complex_pair vector_add_cells(vector cells) {
#if VECTOR_BYTES == 64
  __m256d high = _mm512_extractf64x4_pd((__m512d)cells, 1);
  __m256d folded =
      (__m256d)((half_vector)_mm512_castpd512_pd256((__m512d)cells) + (half_vector)high);
  return quad_add_cells((quad)_mm256_castpd256_pd128(folded) +
                        (quad)_mm256_extractf128_pd(folded, 1));
#elif VECTOR_BYTES == 32
  return quad_add_cells(vector_quad(cells, 0) + vector_quad(cells, 1));
#else
  return quad_add_cells(cells);
#endif
}

// Transposes each square of `side` lanes, which is LANES or QUAD_LANES, in that many vectors.
SPECIALISED void vector_transpose(vector *rows, int side) {
  UNROLL(4)
  for (int size = 1; size < side; size *= 2) {
    vector zipped[LANES];
    UNROLL(8)
    for (int64_t i = 0; i < side / 2; i++) {
      vector a = rows[i], b = rows[i + side / 2];
      zipped[2 * i] =
          side == LANES ? SHUFFLE(a, b, LANE_ZIP_LOW) : SHUFFLE(a, b, LANE_QUAD_ZIP_LOW);
      zipped[2 * i + 1] =
          side == LANES ? SHUFFLE(a, b, LANE_ZIP_HIGH) : SHUFFLE(a, b, LANE_QUAD_ZIP_HIGH);
    }
    UNROLL(16)
    for (int i = 0; i < side; i++) rows[i] = zipped[i];
  }
}

SPECIALISED void prefetch_reals(const real *from, int64_t count) {
  for (int64_t i = 0; i < count; i += 64 / sizeof(real)) __builtin_prefetch(from + i);
}

// One complex number in each lane.
typedef struct split_vector {
  vector re, im;
} split_vector;

SPECIALISED split_vector split_multiply(split_vector a, split_vector b) {
  return (split_vector){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

SPECIALISED split_vector split_repeat(real re, real im) {
  return (split_vector){re - (vector){0}, im - (vector){0}};
}

#endif
