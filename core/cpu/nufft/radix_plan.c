#include "core/cpu/nufft/radix_plan.h"

#include "core/operators/nufft/stages.h"

void radix_store_root(void *reals, bool single, int64_t index, int64_t apart, int64_t turn,
                      int64_t turns) {
  turn %= turns;
  double root[2];
  sincos(-2 * M_PI * (double)(2 * turn > turns ? turn - turns : turn) / (double)turns, &root[1],
         &root[0]);
  for (int part = 0; part < 2; part++) {
    if (single) ((float *)reals)[index + part * apart] = (float)root[part];
    if (!single) ((double *)reals)[index + part * apart] = root[part];
  }
}

// Radix 8 does the most for each trip through the cache. Two stages of 4 beat one of 2 and one
// of 8.
static int next_radix(int64_t length) {
  if (length % 3 == 0) return 3;
  if (length % 5 == 0) return 5;
  return length == 2 ? 2 : __builtin_ctzll(length) % 3 ? 4 : 8;
}

// The stages have length - 1 twiddle factors in all.
static int64_t twiddle_bytes(int64_t length, bool single) {
  return backend_align(length * stage_complex_bytes(single));
}

int64_t radix_plan_bytes(int64_t length, bool single) {
  return twiddle_bytes(length, single) + backend_align(length * (int64_t)sizeof(int32_t));
}

radix_plan radix_plan_make(int64_t length, bool single, void *tables) {
  int32_t *positions = (int32_t *)((char *)tables + twiddle_bytes(length, single));
  radix_plan plan = {.length = length, .positions = positions};
  char *twiddles = tables;
  positions[0] = 0;
  for (int64_t left = length, done = 1; left > 1;) {
    int radix = next_radix(left);
    int64_t span = left / radix;
    plan.stages[plan.stage_count++] = (radix_stage){radix, span, twiddles};
    for (int64_t j = 0; j < span; j++)
      for (int output = 1; output < radix; output++, twiddles += stage_complex_bytes(single))
        radix_store_root(twiddles, single, 0, 1, j * output, left);
    for (int64_t k = done; k < done * radix; k++)
      positions[k] = positions[k - done] + (int32_t)span;
    done *= radix;
    left = span;
  }
  return plan;
}
