// Between the modes Z of a packed grid (see points_shape) and a half spectrum f, one mode at a
// time. A back end only loops over them. Compiles for the host and for the GPU.
//
// Z[k] + conj Z[-k] comes from the even cells of the last axis, and Z[k] - conj Z[-k] from the odd
// ones. So with t = exp(sign 2 pi i k / cells) along that axis, and the correction T of stages.h,
//
//   analysis    f[k] = ((1 - i t) Z[k] + (1 + i t) conj Z[-k]) / 2 T
//   synthesis   Z[k] = (1 + i t) (f[k] + conj f[-k]) multiplicity / 2 T
//
// where a mode that f does not hold is 0. Z has the period cells / 2 on the last axis, so synthesis
// sums up to two modes k for each of its entries.
#ifndef NUFFT_CORE_NUFFT_HALF_MODE_H
#define NUFFT_CORE_NUFFT_HALF_MODE_H

#include "core/nufft/stages.h"
#include "core/nufft/values.h"

typedef enum half_operation {
  HALF_ANALYSE,
  HALF_SYNTHESISE,
  HALF_TABULATE, // with a row for each axis
} half_operation;

// The output has `rows` rows of `columns` entries, none empty. The arrays are resident.
typedef struct half_work {
  half_operation operation;
  int dim;
  bool single;
  bool halved, fft_order; // of f; Z is in FFT order
  int sign;
  int64_t rows;
  int32_t columns;
  int32_t modes[3], cells[3];   // of the whole spectrum, and of the unpacked grid
  int32_t entries[3], kept[3];  // the sizes of f, and of Z
  void *corrections[3], *turns; // 1 / T and t, by |k|
  kernel_series transform;
  void *packed, *values; // Z and f
} half_work;

// A mode k, over the axes taken so far.
typedef struct half_mode {
  int64_t own, mirror; // where the input has k and -k, or -1
  double scale;
  vector_value turn;
} half_mode;

typedef struct half_row {
  half_mode modes[2]; // analysis has one
} half_row;

// Takes a place in the input to the next faster axis.
NUFFT_SHARED int64_t half_descend(const half_work *work, bool analysing, int axis, int64_t place,
                                  int32_t k) {
  if (analysing) return place * work->kept[axis] + (k < 0 ? k + work->kept[axis] : k);
  int32_t index =
      axis == 0 && work->halved ? k : stage_mode_index(k, work->modes[axis], work->fft_order);
  return place < 0 || index < 0 ? -1 : place * work->entries[axis] + index;
}

// Adds the axis on which the output's index is `index`. `alias` is 0 or 1.
NUFFT_SHARED half_mode half_extend(const half_work *work, bool analysing, bool single, int axis,
                                   bool last, int32_t index, int alias, half_mode mode) {
  int32_t k = last ? index - alias * work->kept[axis] : stage_mode(index, work->kept[axis], true);
  if (analysing)
    k = axis == 0 && work->halved ? index : stage_mode(index, work->modes[axis], work->fft_order);
  int32_t size = k < 0 ? -k : k;
  if (!analysing && size > work->modes[axis] / 2) {
    mode.own = mode.mirror = -1;
    return mode;
  }
  mode.own = half_descend(work, analysing, axis, mode.own, k);
  mode.mirror = half_descend(work, analysing, axis, mode.mirror, -k);
  mode.scale *= vector_load_real(single, work->corrections[axis], size);
  if (!analysing && axis == 0 && work->halved)
    mode.scale *= stage_multiplicity(size, work->modes[0]);
  if (last) {
    mode.turn = vector_load(single, work->turns, size);
    if ((k < 0) != (work->sign < 0)) mode.turn.im = -mode.turn.im;
  }
  return mode;
}

NUFFT_SHARED half_row half_find_row(const half_work *work, bool analysing, bool single,
                                    int64_t number) {
  const int32_t *sizes = analysing ? work->entries : work->kept;
  int32_t y = (int32_t)(number % sizes[1]), z = (int32_t)(number / sizes[1] % sizes[2]);
  int64_t vector = number / sizes[1] / sizes[2];
  half_row row;
  for (int alias = 0; alias < 2; alias++) {
    half_mode mode = {vector, vector, 0.5, {0, 0}};
    if (work->dim > 2) mode = half_extend(work, analysing, single, 2, true, z, alias, mode);
    if (work->dim > 1)
      mode = half_extend(work, analysing, single, 1, work->dim == 2, y, alias, mode);
    row.modes[alias] = mode;
  }
  return row;
}

// The formulas above, for a mode that has all its axes.
NUFFT_SHARED vector_value half_term(const half_work *work, bool analysing, bool single,
                                    half_mode mode) {
  const void *input = analysing ? work->packed : work->values;
  vector_value own = {0, 0}, mirror = {0, 0};
  if (analysing || mode.own >= 0) own = vector_load(single, input, mode.own);
  if (analysing || mode.mirror >= 0) mirror = vector_load(single, input, mode.mirror);
  vector_value sum = {own.re + mirror.re, own.im - mirror.im}, turned = sum;
  if (analysing) {
    turned.re = mirror.re - own.re;
    turned.im = -mirror.im - own.im;
  }
  vector_value t = mode.turn;
  vector_value term = {mode.scale * (sum.re - (t.re * turned.im + t.im * turned.re)),
                       mode.scale * (sum.im + (t.re * turned.re - t.im * turned.im))};
  return term;
}

// The flags are those of `work`, given apart so that they can be constants.
NUFFT_SHARED vector_value half_entry(const half_work *work, bool analysing, bool single,
                                     const half_row *row, int32_t column) {
  vector_value total = {0, 0};
  for (int alias = 0; alias < (analysing ? 1 : 2); alias++) {
    half_mode mode = row->modes[alias];
    if (!analysing && mode.own < 0 && mode.mirror < 0) continue;
    mode = half_extend(work, analysing, single, 0, work->dim == 1, column, alias, mode);
    vector_value term = half_term(work, analysing, single, mode);
    total.re += term.re;
    total.im += term.im;
  }
  return total;
}

NUFFT_SHARED void half_store(const half_work *work, bool analysing, bool single, int64_t row,
                             int32_t column, vector_value entry) {
  vector_store(single, analysing ? work->values : work->packed, row * work->columns + column,
               entry.re, entry.im);
}

NUFFT_SHARED void half_tabulate(const half_work *work, int axis, int32_t k) {
  if (k > work->modes[axis] / 2) return;
  double frequency = k / (double)work->cells[axis];
  vector_store_real(work->single, work->corrections[axis], k,
                    1 / kernel_transform(&work->transform, frequency));
  if (axis == work->dim - 1)
    vector_store(work->single, work->turns, k, cos(2 * M_PI * frequency),
                 sin(2 * M_PI * frequency));
}

#endif
