// A block of outputs as direct sums, with one term in each SIMD lane. Phases and sums are in double
// precision, whatever the arrays' type.
#include "core/cpu/nufft/direct_sum.h"
#include "core/cpu/nufft/generic/phase.h"

enum { BATCH = 256, TERM_LANES = VECTOR_BYTES / sizeof(double) };

typedef struct term_batch {
  _Alignas(64) double x[3][BATCH], re[BATCH], im[BATCH];
  int count; // in whole vectors, which end in zeros
} term_batch;

// One output. Its parts are compensated, since there can be millions of batches.
typedef struct output_sum {
  fold_map to_turns[3];
  double_double re, im;
} output_sum;

static void load_terms(const direct_sum_work *work, int64_t begin, double scaling,
                       term_batch *restrict batch) {
  const int count = (int)smaller(BATCH, work->inputs.count - begin);
  batch->count = (int)round_up(count, TERM_LANES);
  for (int i = count; i < batch->count; i++)
    batch->x[0][i] = batch->x[1][i] = batch->x[2][i] = batch->re[i] = batch->im[i] = 0;
  const real *values = (const real *)work->input + 2 * begin;
  for (int axis = 0; axis < work->dim; axis++)
    for (int i = 0; i < count; i++)
      batch->x[axis][i] = ((const real *)work->inputs.axes[axis])[begin + i];
  for (int64_t i = 0; i < count; i++) {
    batch->re[i] = scaling * values[2 * i];
    batch->im[i] = scaling * values[2 * i + 1];
  }
}

static double_double accumulate(double_double sum, double term) {
  double_double next = fold_add(sum.high, term);
  return (double_double){next.high, sum.low + next.low};
}

static void add_terms(const term_batch *batch, int dim, output_sum *sum) {
  const int count = batch->count & -TERM_LANES;
  _Alignas(64) double turns[BATCH];
  for (int axis = 0; axis < dim; axis++) {
    const fold_map map = {0, sum->to_turns[axis].scale};
    for (int i = 0; i < count; i++)
      turns[i] = (axis ? turns[i] : 0) + fold_part_turn(&map, batch->x[axis][i]);
  }
  double re = 0, im = 0;
#pragma omp simd reduction(+ : re, im)
  for (int i = 0; i < count; i++) {
    unit_phase phase = phase_of_turns(turns[i]);
    re += batch->re[i] * phase.cosine - batch->im[i] * phase.sine;
    im += batch->re[i] * phase.sine + batch->im[i] * phase.cosine;
  }
  sum->re = accumulate(sum->re, re);
  sum->im = accumulate(sum->im, im);
}

static void sum_outputs(const direct_sum_work *work, int64_t begin, int64_t count, double scaling) {
  output_sum sums[DIRECT_SUM_OUTPUTS];
  for (int64_t j = 0; j < count; j++) {
    sums[j] = (output_sum){0};
    for (int axis = 0; axis < work->dim; axis++)
      sums[j].to_turns[axis].scale = fold_turns_per_radian(
          work->sign * (double)((const real *)work->outputs.axes[axis])[begin + j]);
  }
  term_batch batch;
  for (int64_t first = 0; first < work->inputs.count; first += BATCH) {
    load_terms(work, first, scaling, &batch);
    for (int64_t j = 0; j < count; j++) add_terms(&batch, work->dim, &sums[j]);
  }
  real *output = (real *)work->output + 2 * begin;
  for (int64_t j = 0; j < count; j++) {
    output[2 * j] = (real)((sums[j].re.high + sums[j].re.low) / scaling);
    output[2 * j + 1] = (real)((sums[j].im.high + sums[j].im.low) / scaling);
  }
}

// Doubles can overflow on the way to a result that fits, which is then summed again, scaled down.
void VARIANT(direct_sum)(const direct_sum_work *work) {
  sum_outputs(work, work->begin, work->end - work->begin, 1);
  const real *output = work->output;
  for (int64_t j = work->begin; j < work->end; j++)
    if (!isfinite(output[2 * j]) || !isfinite(output[2 * j + 1])) sum_outputs(work, j, 1, 0x1p-64);
}
