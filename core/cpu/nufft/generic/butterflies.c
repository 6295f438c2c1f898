// Runs a radix_plan on a buffer that holds one line in each lane, so no butterfly needs a shuffle.
#include "core/cpu/nufft/generic/vector.h"

// A part of a line this small stays in the first-level cache through all its remaining stages.
enum { CACHED_ELEMENTS = (24 << 10) / sizeof(split_vector) };

SPECIALISED split_vector add(split_vector a, split_vector b) {
  return (split_vector){a.re + b.re, a.im + b.im};
}

SPECIALISED split_vector subtract(split_vector a, split_vector b) {
  return (split_vector){a.re - b.re, a.im - b.im};
}

SPECIALISED split_vector scale(split_vector a, double factor) {
  return (split_vector){a.re * (real)factor, a.im * (real)factor};
}

// Gives a - i b and a + i b.
SPECIALISED void rotate(split_vector a, split_vector b, split_vector *minus, split_vector *plus) {
  *minus = (split_vector){a.re + b.im, a.im - b.re};
  *plus = (split_vector){a.re - b.im, a.im + b.re};
}

SPECIALISED void dft2(split_vector *x) {
  split_vector first = x[0];
  x[0] = add(first, x[1]);
  x[1] = subtract(first, x[1]);
}

SPECIALISED void dft3(split_vector *x) {
  const double sine = 0.86602540378443864676;
  split_vector sum = add(x[1], x[2]);
  rotate(subtract(x[0], scale(sum, 0.5)), scale(subtract(x[1], x[2]), sine), &x[1], &x[2]);
  x[0] = add(x[0], sum);
}

SPECIALISED void dft4(split_vector *x) {
  split_vector even = add(x[0], x[2]), odd = add(x[1], x[3]);
  rotate(subtract(x[0], x[2]), subtract(x[1], x[3]), &x[1], &x[3]);
  x[0] = add(even, odd);
  x[2] = subtract(even, odd);
}

SPECIALISED void dft5(split_vector *x) {
  // Of one and two fifths of a turn.
  const double cosine1 = 0.30901699437494742410, cosine2 = -0.80901699437494742410;
  const double sine1 = 0.95105651629515357212, sine2 = 0.58778525229247312917;
  split_vector sum1 = add(x[1], x[4]), difference1 = subtract(x[1], x[4]);
  split_vector sum2 = add(x[2], x[3]), difference2 = subtract(x[2], x[3]);
  rotate(add(add(x[0], scale(sum1, cosine1)), scale(sum2, cosine2)),
         add(scale(difference1, sine1), scale(difference2, sine2)), &x[1], &x[4]);
  rotate(add(add(x[0], scale(sum1, cosine2)), scale(sum2, cosine1)),
         subtract(scale(difference1, sine2), scale(difference2, sine1)), &x[2], &x[3]);
  x[0] = add(x[0], add(sum1, sum2));
}

SPECIALISED void dft8(split_vector *x) {
  split_vector even[4] = {x[0], x[2], x[4], x[6]}, odd[4] = {x[1], x[3], x[5], x[7]};
  dft4(even);
  dft4(odd);
  // Times an eighth of a turn; rotate gives the second a quarter more.
  split_vector first =
      scale((split_vector){odd[1].re + odd[1].im, odd[1].im - odd[1].re}, M_SQRT1_2);
  split_vector third =
      scale((split_vector){odd[3].re + odd[3].im, odd[3].im - odd[3].re}, M_SQRT1_2);
  x[0] = add(even[0], odd[0]);
  x[4] = subtract(even[0], odd[0]);
  x[1] = add(even[1], first);
  x[5] = subtract(even[1], first);
  rotate(even[2], odd[2], &x[2], &x[6]);
  rotate(even[3], third, &x[3], &x[7]);
}

// `twiddles` is NULL where they are all 1.
SPECIALISED void butterfly(split_vector *data, int64_t span, const real *twiddles, int radix) {
  split_vector x[8];
  UNROLL(8)
  for (int i = 0; i < radix; i++) x[i] = data[i * span];
  if (radix == 2) dft2(x);
  if (radix == 3) dft3(x);
  if (radix == 4) dft4(x);
  if (radix == 5) dft5(x);
  if (radix == 8) dft8(x);
  data[0] = x[0];
  UNROLL(8)
  for (int64_t i = 1; i < radix; i++)
    data[i * span] =
        twiddles ? split_multiply(x[i], split_repeat(twiddles[2 * i - 2], twiddles[2 * i - 1]))
                 : x[i];
}

SPECIALISED void run_radix(const radix_stage *stage, split_vector *data, int64_t count, int radix) {
  const int64_t span = stage->span;
  const real *twiddles = stage->twiddles;
  if (!twiddles) __builtin_unreachable();
  for (split_vector *end = data + count; data < end; data += radix * span) {
    butterfly(data, span, NULL, radix);
    for (int64_t j = 1; j < span; j++)
      butterfly(data + j, span, twiddles + 2 * j * (radix - 1), radix);
  }
}

static void run_stage(const radix_stage *stage, split_vector *data, int64_t count) {
  if (stage->radix == 2) run_radix(stage, data, count, 2);
  if (stage->radix == 3) run_radix(stage, data, count, 3);
  if (stage->radix == 4) run_radix(stage, data, count, 4);
  if (stage->radix == 5) run_radix(stage, data, count, 5);
  if (stage->radix == 8) run_radix(stage, data, count, 8);
}

// Depth first: a stage too large for the cache runs just before the first part that needs it.
void VARIANT(butterflies)(const radix_plan *plan, void *buffer) {
  int large = 0;
  int64_t part = plan->length;
  while (part > CACHED_ELEMENTS) part = plan->stages[large++].span;
  for (int64_t begin = 0; begin < plan->length; begin += part)
    for (int i = 0; i < plan->stage_count; i++) {
      const radix_stage *stage = &plan->stages[i];
      int64_t count = i < large ? stage->radix * stage->span : part;
      if (i >= large || begin % count == 0) run_stage(stage, (split_vector *)buffer + begin, count);
    }
}
