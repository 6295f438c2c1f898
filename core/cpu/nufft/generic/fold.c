// From coordinates to records. Each step runs over a batch of points, so that fold.h's arithmetic
// vectorises; only the scatter into tiles takes one point at a time.
#include "core/cpu/nufft/generic/variant.h"

enum { BATCH = 128 };

typedef struct point_batch {
  int count;
  double x[3][BATCH];
  uint32_t tile[BATCH], start[BATCH];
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

// False if a coordinate is past the limit.
SPECIALISED bool load_batch(const void *coordinates, bool floats, int64_t begin, int count,
                            double limit, double *restrict x) {
  int64_t invalid = 0, size = floats ? sizeof(float) : sizeof(double);
  for (int i = 0; i < count; i++) {
    x[i] =
        floats ? ((const float *)coordinates)[begin + i] : ((const double *)coordinates)[begin + i];
    invalid |= !(fabs(x[i]) <= limit);
  }
  // The next batch arrives while this one is folded.
  for (int64_t byte = 0; byte < BATCH * size; byte += 64)
    __builtin_prefetch((const char *)coordinates + (begin + count) * size + byte);
  return !invalid;
}

SPECIALISED bool fold_batch(const point_run *run, int64_t begin, point_batch *restrict batch,
                            bool placing) {
  const points_layout *layout = &run->points->layout;
  const cpu_tiling *tiling = &run->points->tiling;
  int count = batch->count = (int)smaller(BATCH, run->end - begin), width = layout->shape.width;
  for (int axis = layout->shape.dim - 1; axis >= 0; axis--) {
    fold_axis fold = layout->axes[axis];
    const void *x = run->coordinates[axis];
    if (VARIANT_SINGLE || layout->widening
            ? !load_batch(x, true, begin, count, fold.limit, batch->x[axis])
            : !load_batch(x, false, begin, count, fold.limit, batch->x[axis]))
      return false;
    int shift = tiling->shift[axis], packed = stage_packing(&layout->shape, axis) - 1;
    // Zero for the first axis taken, which discards the last batch's values.
    uint32_t kept = axis < layout->shape.dim - 1 ? UINT32_MAX : 0;
    uint32_t tiles = tiling->tiles[axis] & kept, stride = tiling->stride[axis];
    for (int i = 0; i < count; i++) {
      fold_position position = fold_coordinate(&fold, width, batch->x[axis][i]);
      int32_t first = position.first >> packed;
      batch->tile[i] = batch->tile[i] * tiles + (first >> shift);
      if (!placing) continue;
      batch->start[i] = (batch->start[i] & kept) + (first & ((1 << shift) - 1)) * stride +
                        ((uint32_t)(position.first & packed) << 31);
      batch->tail[axis][i] = (real)(1 - 2 * position.fraction);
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
  point_batch batch = {0};
  for (int64_t begin = run->begin; begin < run->end; begin += BATCH) {
    if (!fold_batch(run, begin, &batch, false)) return false;
    for (int i = 0; i < batch.count; i++) run->cursors[batch.tile[i]]++;
  }
  return true;
}

SPECIALISED void write_records(const point_run *run, int64_t begin, const point_batch *batch,
                               int reals) {
  const int64_t record_bytes = (int64_t)(sizeof(point_record) + reals * sizeof(real));
  char *const records = run->points->records;
  int32_t *const cursors = run->cursors, slots[BATCH];
  const int count = batch->count;
  if (run->points->tiling.count == 1) {
    for (int i = 0; i < count; i++) slots[i] = cursors[0] + i;
    cursors[0] += count;
  } else {
    for (int i = 0; i < count; i++) {
      slots[i] = cursors[batch->tile[i]]++;
      __builtin_prefetch(records + slots[i] * record_bytes + 2 * record_bytes, 1);
    }
  }
  for (int i = 0; i < count; i++) {
    point_record *record = (point_record *)(records + slots[i] * record_bytes);
    *record = (point_record){(uint32_t)(begin + i), batch->start[i]};
    for (int k = 0; k < reals; k++) ((real *)(record + 1))[k] = batch->tail[k][i];
  }
}

bool VARIANT(scatter)(const point_run *run) {
  const cpu_points *points = run->points;
  int reals = points->layout.shape.dim + 2 * points->factored;
  point_batch batch = {0};
  for (int64_t begin = run->begin; begin < run->end; begin += BATCH) {
    if (!fold_batch(run, begin, &batch, true)) return false;
    if (points->factored) factor_batch(&points->layout, &batch);
    if (reals == 1) write_records(run, begin, &batch, 1);
    if (reals == 2) write_records(run, begin, &batch, 2);
    if (reals == 3) write_records(run, begin, &batch, 3);
    if (reals == 4) write_records(run, begin, &batch, 4);
    if (reals == 5) write_records(run, begin, &batch, 5);
  }
  return true;
}

void VARIANT(deconvolve)(const kernel_series *transform, int64_t cells, int64_t begin, int64_t end,
                         void *deconvolution) {
  const kernel_series series = *transform;
  real *table = (real *)deconvolution + begin;
  int count = (int)(end - begin);
  for (int i = 0; i < count; i++)
    table[i] = (real)(1 / kernel_transform(&series, ((double)begin + i) / (double)cells));
}
