// From coordinates to records. Each step runs over a batch of points, so that fold.h's arithmetic
// vectorises; only the scatter into tiles takes one point at a time.
#include "core/cpu/generic/variant.h"

enum { BATCH = 128 };

typedef struct point_batch {
  int count;
  double x[3][BATCH];
  int64_t tile[BATCH];
  uint32_t cell[BATCH];
  real tail[5][BATCH]; // a record's reals
} point_batch;

bool VARIANT(bound)(const void *coordinates, int64_t begin, int64_t end, double limit,
                    double *lowest, double *highest) {
  const real *x = coordinates;
  double low = *lowest, high = *highest;
  int64_t invalid = 0;
#pragma omp simd reduction(min : low) reduction(max : high) reduction(| : invalid)
  for (int64_t i = begin; i < end; i++) {
    double value = x[i];
    invalid |= !(fabs(value) <= limit);
    low = value < low ? value : low;
    high = value > high ? value : high;
  }
  *lowest = low;
  *highest = high;
  return !invalid;
}

SPECIALISED bool fold_batch(const point_run *run, int64_t begin, point_batch *restrict batch,
                            bool placing) {
  const points_layout *layout = &run->points->layout;
  const cpu_tiling *tiling = &run->points->tiling;
  int count = batch->count = (int)smaller(BATCH, run->end - begin), width = layout->shape.width;
  for (int i = 0; i < count; i++) batch->tile[i] = batch->cell[i] = 0;
  for (int axis = layout->shape.dim - 1; axis >= 0; axis--) {
    const real *x = (const real *)run->coordinates[axis] + begin;
    fold_axis fold = layout->axes[axis];
    int64_t invalid = 0;
    for (int i = 0; i < count; i++) {
      batch->x[axis][i] = x[i];
      invalid |= !(fabs(batch->x[axis][i]) <= fold.limit);
    }
    if (invalid) return false;
    int shift = tiling->shift[axis];
    int32_t tiles = tiling->tiles[axis], stride = tiling->stride[axis];
    for (int i = 0; i < count; i++) {
      fold_place place = fold_coordinate(&fold, width, batch->x[axis][i]);
      batch->tile[i] = batch->tile[i] * tiles + (place.first >> shift);
      if (!placing) continue;
      batch->cell[i] += (place.first & ((1 << shift) - 1)) * stride;
      batch->tail[axis][i] = (real)(1 - 2 * place.fraction);
    }
  }
  return true;
}

// Taylor series for an angle of at most pi / 4, then the angle doubled twice.
SPECIALISED void unit_phase(double turns, double *cosine, double *sine) {
  double angle = M_PI / 2 * (turns - rint(turns)), square = angle * angle, c = 1, s = 1;
  UNROLL(8)
  for (int k = VARIANT_SINGLE ? 10 : 16; k > 0; k -= 2) {
    c = 1 - c * (square * (1.0 / (k * (k - 1))));
    s = 1 - s * (square * (1.0 / (k * (k + 1))));
  }
  s *= angle;
  double half_cosine = (c - s) * (c + s), half_sine = 2 * s * c;
  *cosine = (half_cosine - half_sine) * (half_cosine + half_sine);
  *sine = 2 * half_sine * half_cosine;
}

static void factor_batch(const points_layout *layout, point_batch *restrict batch) {
  int dim = layout->shape.dim, count = batch->count;
  double turns[BATCH], divisor[BATCH];
  for (int i = 0; i < count; i++) {
    turns[i] = 0;
    divisor[i] = 1;
  }
  for (int axis = 0; axis < dim; axis++) {
    // One axis with constant flags leaves no branch in the loops.
    const fold_factor one = {.turning = true,
                             .dividing = true,
                             .to_turns = {layout->factor.to_turns[axis]},
                             .to_frequency = {layout->factor.to_frequency[axis]},
                             .transform = layout->factor.transform};
    const double *x = batch->x[axis];
    if (layout->factor.turning)
      for (int i = 0; i < count; i++) turns[i] += fold_turns(&one, 1, &x[i]);
    if (layout->factor.dividing)
      for (int i = 0; i < count; i++) divisor[i] *= fold_divisor(&one, 1, &x[i]);
  }
  for (int i = 0; i < count; i++) {
    double cosine, sine, scale = 1 / divisor[i];
    unit_phase(turns[i], &cosine, &sine);
    batch->tail[dim][i] = (real)(cosine * scale);
    batch->tail[dim + 1][i] = (real)(sine * scale);
  }
}

bool VARIANT(count)(const point_run *run) {
  point_batch batch;
  for (int64_t begin = run->begin; begin < run->end; begin += BATCH) {
    if (!fold_batch(run, begin, &batch, false)) return false;
    for (int i = 0; i < batch.count; i++) run->cursors[batch.tile[i]]++;
  }
  return true;
}

bool VARIANT(place)(const point_run *run) {
  const cpu_points *points = run->points;
  int reals = points->layout.shape.dim + 2 * points->factored;
  point_batch batch;
  point_record *records[BATCH];
  for (int64_t begin = run->begin; begin < run->end; begin += BATCH) {
    if (!fold_batch(run, begin, &batch, true)) return false;
    const int count = batch.count;
    for (int i = 0; i < count; i++) {
      char *record = points->records + run->cursors[batch.tile[i]]++ * points->record_bytes;
      __builtin_prefetch(record + points->record_bytes - 1, 1);
      records[i] = (point_record *)record;
    }
    if (points->factored) factor_batch(&points->layout, &batch);
    for (int i = 0; i < count; i++) {
      *records[i] = (point_record){(uint32_t)(begin + i), batch.cell[i]};
      real *tail = (real *)(records[i] + 1);
      UNROLL(5)
      for (int k = 0; k < 5; k++)
        if (k < reals) tail[k] = batch.tail[k][i];
    }
  }
  return true;
}

void VARIANT(correct)(const kernel_series *transform, int64_t cells, int64_t begin, int64_t end,
                      void *corrections) {
  const kernel_series series = *transform;
  real *table = (real *)corrections + begin;
  int count = (int)(end - begin);
  for (int i = 0; i < count; i++)
    table[i] = (real)(1 / kernel_transform(&series, ((double)begin + i) / (double)cells));
}
