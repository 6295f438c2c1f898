// Between the modes Z of a packed grid (see points_shape) and a half spectrum f, one mode at a
// time. A back end only loops over them. Compiles for the host and for the GPU.
//
// Z[k] + conj Z[-k] comes from the even cells of the last axis, and Z[k] - conj Z[-k] from the odd
// ones. So with t = exp(sign 2 pi i k / cells) along that axis, and the deconvolution T of
// stages.h,
//
//   analysis    f[k] = ((1 - i t) Z[k] + (1 + i t) conj Z[-k]) / 2 T
//   synthesis   Z[k] = (1 + i t) (f[k] + conj f[-k]) multiplicity / 2 T
//
// where a mode that f does not hold is 0. Z has the period cells / 2 on the last axis, so synthesis
// sums up to two modes k for each of its entries.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_HALF_SPECTRUM_MODE_H
#define NUFFT_CORE_OPERATORS_NUFFT_HALF_SPECTRUM_MODE_H

#include "core/operators/linop/values.h"
#include "core/operators/nufft/stages.h"

typedef enum half_spectrum_operation {
  HALF_SPECTRUM_ANALYSE,
  HALF_SPECTRUM_SYNTHESISE,
  HALF_SPECTRUM_TABULATE, // with a row for each axis
} half_spectrum_operation;

// The output has `rows` rows of `columns` entries, none empty. The arrays are resident.
typedef struct half_spectrum_work {
  half_spectrum_operation operation;
  int dim;
  bool single;
  bool fft_order; // of f; Z is in FFT order
  int sign;
  int64_t rows;
  int32_t columns;
  int32_t modes[3], cells[3];     // of the whole spectrum, and of the unpacked grid
  int32_t entries[3], kept[3];    // the sizes of f, and of Z
  void *deconvolution[3], *turns; // 1 / T and t, by |k|
  kernel_series transform;
  void *packed, *values; // Z and f
  value_scales scales;   // of f
} half_spectrum_work;

// What `work` says, as flags that a caller can make constants.
typedef struct half_spectrum_form {
  bool analysing, single, flat; // flat: there is only one axis
} half_spectrum_form;

// The modes k of one row along the first axis.
typedef struct half_spectrum_line {
  int64_t own, mirror; // where the input's rows for k and -k start, or -1
  double scale;        // 1 / 2 T, without the first axis
  vector_value turn;   // i t, unless flat
} half_spectrum_line;

// A row of the output. In synthesis, two lines may share it.
typedef struct half_spectrum_row {
  half_spectrum_line lines[2];
  int64_t vector;
  void *output;
} half_spectrum_row;

NUFFT_SHARED vector_value half_spectrum_turn(const half_spectrum_work *work,
                                             half_spectrum_form form, int32_t k) {
  vector_value t = vector_load(form.single, work->turns, k < 0 ? -k : k);
  vector_value turn = {(k < 0) != (work->sign < 0) ? t.im : -t.im, t.re};
  return turn;
}

// The index of mode k in Z.
NUFFT_SHARED int32_t half_spectrum_kept_index(const half_spectrum_work *work, int axis, int32_t k) {
  return k < 0 ? k + work->kept[axis] : k;
}

// Takes a position in the input to the next faster axis.
NUFFT_SHARED int64_t half_spectrum_descend(const half_spectrum_work *work, half_spectrum_form form,
                                           int axis, int64_t start, int32_t k) {
  int32_t index = form.analysing ? half_spectrum_kept_index(work, axis, k)
                                 : stage_mode_index(k, work->modes[axis], work->fft_order);
  const int32_t *sizes = form.analysing ? work->kept : work->entries;
  return start < 0 || index < 0 ? -1
                                : start + index * (int64_t)sizes[0] * (axis > 1 ? sizes[1] : 1);
}

// The mode at an index of Z. On the last axis it is one of two, by `alias`.
NUFFT_SHARED int32_t half_spectrum_kept_mode(const half_spectrum_work *work, int axis, bool last,
                                             int32_t index, int alias) {
  return last ? index - alias * work->kept[axis] : stage_mode(index, work->kept[axis], true);
}

NUFFT_SHARED half_spectrum_line half_spectrum_extend(const half_spectrum_work *work,
                                                     half_spectrum_form form, int axis,
                                                     int32_t index, int alias,
                                                     half_spectrum_line line) {
  bool last = axis == work->dim - 1;
  int32_t k = form.analysing ? stage_mode(index, work->modes[axis], work->fft_order)
                             : half_spectrum_kept_mode(work, axis, last, index, alias);
  int32_t size = k < 0 ? -k : k;
  line.own = half_spectrum_descend(work, form, axis, line.own, k);
  line.mirror = half_spectrum_descend(work, form, axis, line.mirror, -k);
  if (size > work->modes[axis] / 2) return line;
  line.scale *= vector_load_real(form.single, work->deconvolution[axis], size);
  if (last) line.turn = half_spectrum_turn(work, form, k);
  return line;
}

// Synthesis reads each row of f for k and again for -k. So its `number` takes the last axis from
// both ends in turn, and the second read finds the row in the cache.
NUFFT_SHARED half_spectrum_row half_spectrum_find_row(const half_spectrum_work *work,
                                                      half_spectrum_form form, int64_t number) {
  const int32_t *sizes = form.analysing ? work->entries : work->kept;
  const int32_t *inputs = form.analysing ? work->kept : work->entries;
  int64_t plane = form.flat ? number : number / sizes[1];
  int64_t vector = form.flat ? number : plane / sizes[2];
  int32_t y = (int32_t)(number - plane * sizes[1]), z = (int32_t)(plane - vector * sizes[2]);
  if (form.flat) y = z = 0;
  if (!form.analysing && work->dim == 2) y = y % 2 ? sizes[1] - 1 - y / 2 : y / 2;
  if (!form.analysing) z = z % 2 ? sizes[2] - 1 - z / 2 : z / 2;

  half_spectrum_row row;
  row.vector = vector;
  int64_t first = ((vector * sizes[2] + z) * sizes[1] + y) * sizes[0];
  row.output = (char *)(form.analysing ? work->values : work->packed) +
               first * stage_complex_bytes(form.single);
  int64_t start = vector * inputs[0] * inputs[1] * inputs[2];
  for (int alias = 0; alias < 2; alias++) {
    half_spectrum_line line = {start, start, 0.5, {0, 0}};
    if (!form.flat && work->dim > 2) line = half_spectrum_extend(work, form, 2, z, alias, line);
    if (!form.flat) line = half_spectrum_extend(work, form, 1, y, alias, line);
    row.lines[alias] = line;
  }
  return row;
}

// What multiplies f as it is read or written.
NUFFT_SHARED double half_spectrum_scaling(const half_spectrum_work *work, half_spectrum_form form,
                                          const half_spectrum_row *row) {
  return scaling_factor(work->scales, form.single, row->vector, form.analysing);
}

// scale (plain + turn turned)
NUFFT_SHARED vector_value half_spectrum_combine(double scale, vector_value plain, vector_value turn,
                                                vector_value turned) {
  vector_value sum = {scale * (plain.re + turn.re * turned.re - turn.im * turned.im),
                      scale * (plain.im + turn.re * turned.im + turn.im * turned.re)};
  return sum;
}

NUFFT_SHARED vector_value half_spectrum_analyse(const half_spectrum_work *work,
                                                half_spectrum_form form,
                                                const half_spectrum_line *line, double scaling,
                                                int32_t k) {
  vector_value own = vector_load(form.single, work->packed, line->own + k);
  vector_value mirror =
      vector_load(form.single, work->packed, line->mirror + half_spectrum_kept_index(work, 0, -k));
  vector_value even = {own.re + mirror.re, own.im - mirror.im};
  vector_value odd = {mirror.re - own.re, -mirror.im - own.im};
  return half_spectrum_combine(
      scaling * line->scale * vector_load_real(form.single, work->deconvolution[0], k), even,
      form.flat ? half_spectrum_turn(work, form, k) : line->turn, odd);
}

// Loads without a branch, so that a GPU can have several in flight.
NUFFT_SHARED vector_value half_spectrum_load(const half_spectrum_work *work,
                                             half_spectrum_form form, int64_t start, int32_t index,
                                             double scaling) {
  vector_value value = vector_load(form.single, work->values, start < 0 ? 0 : start + index);
  if (start < 0) value.re = value.im = 0;
  value.re *= scaling;
  value.im *= scaling;
  return value;
}

NUFFT_SHARED vector_value half_spectrum_synthesise(const half_spectrum_work *work,
                                                   half_spectrum_form form,
                                                   const half_spectrum_line *line, double scaling,
                                                   int32_t k) {
  int32_t size = k < 0 ? -k : k;
  bool held = size < work->entries[0];
  if (!held) size = k = 0;
  vector_value value = half_spectrum_load(work, form,
                                          !held   ? -1
                                          : k < 0 ? line->mirror
                                                  : line->own,
                                          size, scaling);
  if (k < 0) value.im = -value.im;
  if (k == 0 && held) {
    vector_value mirror = half_spectrum_load(work, form, line->mirror, 0, scaling);
    value.re += mirror.re;
    value.im -= mirror.im;
  }
  double deconvolution = vector_load_real(form.single, work->deconvolution[0], size);
  if (stage_multiplicity(size, work->modes[0]) == 2) deconvolution *= 2;
  return half_spectrum_combine(line->scale * deconvolution, value,
                               form.flat ? half_spectrum_turn(work, form, k) : line->turn, value);
}

NUFFT_SHARED vector_value half_spectrum_entry(const half_spectrum_work *work,
                                              half_spectrum_form form, const half_spectrum_row *row,
                                              double scaling, int32_t column) {
  if (form.analysing) return half_spectrum_analyse(work, form, row->lines, scaling, column);
  vector_value total = {0, 0};
  for (int alias = 0; alias < 2; alias++) {
    vector_value term =
        half_spectrum_synthesise(work, form, &row->lines[alias], scaling,
                                 half_spectrum_kept_mode(work, 0, form.flat, column, alias));
    total.re += term.re;
    total.im += term.im;
  }
  return total;
}

NUFFT_SHARED void half_spectrum_tabulate(const half_spectrum_work *work, int axis, int32_t k) {
  if (k > work->modes[axis] / 2) return;
  double frequency = k / (double)work->cells[axis];
  vector_store_real(work->single, work->deconvolution[axis], k,
                    1 / kernel_transform(&work->transform, frequency));
  if (axis == work->dim - 1)
    vector_store(work->single, work->turns, k, cos(2 * M_PI * frequency),
                 sin(2 * M_PI * frequency));
}

#endif
