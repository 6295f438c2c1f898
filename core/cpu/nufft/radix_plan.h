// The plan of an FFT in place, by decimation in frequency, whose length has no factor above 5. It
// leaves its outputs out of order, which costs nothing, since a pass copies each out on its own.
// generic/butterflies.c runs it on one line in each SIMD lane.
#ifndef NUFFT_CORE_CPU_NUFFT_RADIX_PLAN_H
#define NUFFT_CORE_CPU_NUFFT_RADIX_PLAN_H

#include <stdbool.h>
#include <stdint.h>

enum { RADIX_MAX_STAGES = 20 };

// Splits each FFT of `radix * span` into `radix` of `span`.
typedef struct radix_stage {
  int radix;
  int64_t span;
  const void *twiddles; // [span][radix - 1], complex
} radix_stage;

typedef struct radix_plan {
  int64_t length;
  int stage_count;
  radix_stage stages[RADIX_MAX_STAGES];
  const int32_t *positions; // where each output ends up
} radix_plan;

int64_t radix_plan_bytes(int64_t length, bool single);

// The plan points into `tables`, which has radix_plan_bytes.
radix_plan radix_plan_make(int64_t length, bool single, void *tables);

// Stores exp(-2 pi i turn / turns) as two reals, `apart` reals from each other.
void radix_store_root(void *reals, bool single, int64_t index, int64_t apart, int64_t turn,
                      int64_t turns);

#endif
