// One block of an FFT pass. FFTW only ever sees contiguous lines in cache, where its unmeasured
// plans are good; the copies on either side transpose, prune and deconvolve.
#include "core/cpu/nufft/generic/variant.h"

enum { PREFETCH_ROWS = 12 };

static void run_fft(const fft_axis *axis, real *input, real *output) {
  line_fft_run(&axis->line, axis->plan, false, input, output);
}

// Lines in the buffer, or neighbouring columns in memory. Strides are in reals.
typedef struct strip {
  real *data;
  int64_t stride, count;
} strip;

// Transforms each line into the slot before it, which is free by then.
static strip transform_lines(const fft_axis *axis, strip lines) {
  for (int64_t i = 0; i < lines.count; i++)
    run_fft(axis, lines.data + i * lines.stride, lines.data + (i - 1) * lines.stride);
  lines.data -= lines.stride;
  return lines;
}

SPECIALISED void move(real *buffered, real *stored, complex_pair scale, bool storing) {
  pair_store(storing ? stored : buffered, pair_load(storing ? buffered : stored) * scale);
}

SPECIALISED void prefetch_row(strip columns, int64_t row) {
  const char *ahead = (const char *)(columns.data + row * columns.stride);
  for (size_t byte = 0; byte < columns.count * sizeof(complex_pair); byte += 64)
    __builtin_prefetch(ahead + byte);
}

// Between one position of every line and one row of the columns.
SPECIALISED void move_row(strip lines, int64_t position, strip columns, int64_t row, real scale,
                          bool storing) {
  real *buffered = lines.data + 2 * position, *stored = columns.data + row * columns.stride;
  UNROLL(4)
  for (int64_t i = 0; i < lines.count; i++)
    move(buffered + i * lines.stride, stored + 2 * i, (complex_pair){scale, scale}, storing);
}

SPECIALISED void move_cells(const fft_axis *axis, strip lines, strip columns, bool storing) {
  for (int64_t row = 0; row < axis->length; row++) {
    prefetch_row(columns, smaller(row + PREFETCH_ROWS, axis->length - 1));
    move_row(lines, row, columns, row, 1, storing);
  }
}

// Modes k = first + i * step for i < count, all of one sign, which lie at rising positions of a
// forward FFT.
typedef struct mode_run {
  int64_t position, count, index, index_step, magnitude, magnitude_step;
} mode_run;

static mode_run modes_of(const fft_pass *pass, int64_t cells, bool upper) {
  int64_t modes = pass->axis->modes, below = modes / 2, above = modes - below - 1;
  int64_t step = pass->mirrored ? -1 : 1, zero = pass->fft_order ? 0 : below;
  // Mode 0 is left to the caller, since in FFT order it does not adjoin the negative modes.
  bool negative = upper != pass->mirrored;
  int64_t count = negative ? below : above, magnitude = upper ? count : 1;
  int64_t index = negative ? (pass->fft_order ? modes : below) - magnitude : zero + magnitude;
  return (mode_run){upper ? cells - count : 1, count, index, step, magnitude, upper ? -1 : 1};
}

// The three runs that cover an axis.
static void list_modes(const fft_pass *pass, int64_t cells, mode_run runs[3]) {
  runs[0] = (mode_run){.count = 1, .index = pass->fft_order ? 0 : pass->axis->modes / 2};
  runs[1] = modes_of(pass, cells, false);
  runs[2] = modes_of(pass, cells, true);
}

SPECIALISED void move_modes(const fft_pass *pass, strip lines, strip columns, real scaling,
                            bool storing) {
  const real *deconvolution = pass->axis->deconvolution;
  mode_run runs[3];
  list_modes(pass, pass->axis->length, runs);
  for (int64_t i = 0; !storing && i < lines.count; i++)
    memset(lines.data + i * lines.stride + 2 * (1 + runs[1].count), 0,
           (pass->axis->length - pass->axis->modes) * sizeof(complex_pair));
  for (int r = 0; r < 3; r++) {
    mode_run run = runs[r];
    for (int64_t i = 0; i < run.count; i++) {
      if (lines.count > 1)
        prefetch_row(columns,
                     run.index + smaller(i + PREFETCH_ROWS, run.count - 1) * run.index_step);
      move_row(lines, run.position + i, columns, run.index + i * run.index_step,
               scaling * deconvolution[run.magnitude + i * run.magnitude_step], storing);
    }
  }
}

static void transform_row(const fft_pass *pass, real *cells, real *modes, real scaling,
                          real *buffer) {
  strip line = {buffer, 0, 1}, stored = {modes, 2, 1};
  if (pass->analysing) {
    run_fft(pass->axis, cells, buffer);
    move_modes(pass, line, stored, scaling, true);
  } else {
    move_modes(pass, line, stored, scaling, false);
    run_fft(pass->axis, buffer, cells);
  }
}

static void transform_columns(const fft_pass *pass, strip lines, strip cells, strip modes,
                              real scaling) {
  if (pass->analysing) {
    move_cells(pass->axis, lines, cells, false);
    move_modes(pass, transform_lines(pass->axis, lines), modes, scaling, true);
  } else {
    move_modes(pass, lines, modes, scaling, false);
    move_cells(pass->axis, transform_lines(pass->axis, lines), cells, true);
  }
}

// Like move_cells, times exp(-2 pi i row column / cells).
SPECIALISED void move_twisted(const fft_axis *axis, strip lines, strip columns, int64_t first,
                              bool storing) {
  for (int64_t row = 0; row < axis->length; row++) {
    prefetch_row(columns, smaller(row + PREFETCH_ROWS, axis->length - 1));
    const double *a = axis->coarse + 2 * (row * first >> axis->shift);
    const double *b = axis->fine + 2 * (row * first & ((1 << axis->shift) - 1));
    complex_pair base = {(real)(a[0] * b[0] - a[1] * b[1]), (real)(a[0] * b[1] + a[1] * b[0])};
    const real *twiddles = (const real *)axis->twiddles + 2 * row * axis->block;
    real *buffered = lines.data + 2 * row, *stored = columns.data + row * columns.stride;
    for (int64_t i = 0; i < lines.count; i++) {
      complex_pair value = pair_load(storing ? buffered + i * lines.stride : stored + 2 * i);
      value = pair_multiply(pair_multiply(value, base), pair_load(twiddles + 2 * i));
      pair_store(storing ? stored + 2 * i : buffered + i * lines.stride, value);
    }
  }
}

static void transform_twisted(const fft_pass *pass, strip lines, strip cells, int64_t first) {
  if (pass->analysing) {
    move_cells(pass->axis, lines, cells, false);
    move_twisted(pass->axis, transform_lines(pass->axis, lines), cells, first, true);
  } else {
    move_twisted(pass->axis, lines, cells, first, false);
    move_cells(pass->axis, transform_lines(pass->axis, lines), cells, true);
  }
}

// Position p of the matrix's row r is position r + p * rows of the whole FFT.
SPECIALISED void move_folded(const fft_pass *pass, strip lines, int64_t first, real *modes,
                             real scaling, bool storing) {
  const real *deconvolution = pass->axis->deconvolution;
  int64_t rows = pass->axis->lines;
  mode_run runs[3];
  list_modes(pass, rows * pass->axis->length, runs);
  if (!storing) memset(lines.data, 0, lines.count * lines.stride * sizeof(real));
  for (int r = 0; r < 3; r++) {
    mode_run run = runs[r];
    for (int64_t p = run.position / rows; p * rows < run.position + run.count; p++) {
      int64_t start = p * rows + first - run.position, ahead = start + PREFETCH_ROWS * rows;
      for (int64_t i = ahead; i < smaller(ahead + lines.count, run.count); i += 4) {
        __builtin_prefetch(modes + 2 * (run.index + i * run.index_step));
        __builtin_prefetch(deconvolution + run.magnitude + i * run.magnitude_step);
      }
      for (int64_t i = larger(start, 0); i < smaller(start + lines.count, run.count); i++) {
        real scale = scaling * deconvolution[run.magnitude + i * run.magnitude_step];
        move(lines.data + (i - start) * lines.stride + 2 * p,
             modes + 2 * (run.index + i * run.index_step), (complex_pair){scale, scale}, storing);
      }
    }
  }
}

static void transform_folded(const fft_pass *pass, strip lines, real *cells, real *modes,
                             real scaling, int64_t first) {
  if (!pass->analysing) move_folded(pass, lines, first, modes, scaling, false);
  for (int64_t i = 0; i < lines.count; i++) {
    real *row = cells + 2 * (first + i) * pass->cells.stride, *line = lines.data + i * lines.stride;
    run_fft(pass->axis, pass->analysing ? row : line, pass->analysing ? line : row);
  }
  if (pass->analysing) move_folded(pass, lines, first, modes, scaling, true);
}

static real *sheet_at(const fft_array *array, int64_t sheets, int64_t sheet) {
  return (real *)array->data +
         2 * (sheet / sheets * array->vector_stride + sheet % sheets * array->sheet_stride);
}

void VARIANT(fft_block)(const fft_pass *pass, int64_t index, void *buffer) {
  const fft_axis *axis = pass->axis;
  int64_t blocks = divide_up(axis->lines, axis->block), first = index % blocks * axis->block;
  int64_t count = smaller(axis->block, axis->lines - first);
  real *cells = sheet_at(&pass->cells, pass->sheets, index / blocks);
  real *modes = sheet_at(&pass->modes, pass->sheets, index / blocks);
  real scaling = (real)scaling_factor(pass->scales, VARIANT_SINGLE, index / blocks / pass->sheets,
                                      pass->analysing);
  strip lines = {(real *)buffer + 2 * axis->pitch, 2 * axis->pitch, count};
  strip columns = {cells + 2 * first, 2 * pass->cells.stride, count};
  switch (axis->kind) {
  case PASS_ROWS:
    transform_row(pass, cells + 2 * first * pass->cells.stride,
                  modes + 2 * first * pass->modes.stride, scaling, buffer);
    break;
  case PASS_COLUMNS:
    transform_columns(pass, lines, columns,
                      (strip){modes + 2 * first, 2 * pass->modes.stride, count}, scaling);
    break;
  case PASS_TWISTED:
    transform_twisted(pass, lines, columns, first);
    break;
  case PASS_FOLDED:
    transform_folded(pass, lines, cells, modes, scaling, first);
    break;
  }
}
