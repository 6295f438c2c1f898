// The times that an execute on our grid can hardly beat, from figures measured on the current
// device. For one thread.
#ifndef NUFFT_BENCH_FLOOR_H
#define NUFFT_BENCH_FLOOR_H

#include "tests/bench/cases.h"

typedef struct bench_card {
  char name[256];
  int64_t cache_bytes;
  double bytes_per_second;    // read plus written, in a copy far larger than the cache
  double launch_milliseconds; // four empty kernels and a synchronise
} bench_card;

bench_card bench_measure_card(void);

typedef enum bench_floor_kind {
  BENCH_FLOOR_BYTES,
  BENCH_FLOOR_CUFFT,
  BENCH_FLOOR_LAUNCH,
  BENCH_FLOOR_KINDS
} bench_floor_kind;

typedef struct bench_floor {
  double milliseconds[BENCH_FLOOR_KINDS]; // NaN where not measured
  bench_floor_kind highest;
} bench_floor;

bench_floor bench_no_floor(void);

bench_floor bench_find_floor(const bench_card *card, const bench_case *shape, const int64_t grid[3],
                             bool with_cufft);

#endif
