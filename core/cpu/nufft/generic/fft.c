// One block of an FFT pass. The copies into the buffer and out of it put one line in each lane,
// prune and deconvolve.
#include "core/cpu/nufft/generic/vector.h"

enum { PREFETCH_ROWS = 16, PREFETCH_REALS = 256 / sizeof(real) };

// A block's lines in the buffer, in strips of LANES.
typedef struct line_block {
  const fft_axis *axis;
  vector *buffer;
  int64_t first, count;
  // Where the real parts go. Exchanging the parts on the way in and out changes the exponent's
  // sign.
  int64_t real_part;
  bool fft_order;
  real scaling;
} line_block;

// The cells or modes of a line, as a copy takes them.
typedef enum line_side { CELLS, TWISTED_CELLS, MODES } line_side;

// One entry of every line of the block.
typedef struct entry {
  vector *parts;
  real scale;
} entry;

SPECIALISED entry entry_at(line_block block, line_side side, int64_t index, bool storing) {
  const fft_axis *axis = block.axis;
  real scale = 1;
  if (side == MODES) {
    index = stage_mode((int32_t)index, (int32_t)axis->modes, block.fft_order);
    scale = block.scaling * ((const real *)axis->deconvolution)[index];
    if (index < 0) index += axis->line.length;
  }
  return (entry){block.buffer + 2 * (storing ? axis->line.positions[index] : index), scale};
}

SPECIALISED split_vector split_cells(vector low, vector high) {
  return (split_vector){SHUFFLE(low, high, LANE_EVEN), SHUFFLE(low, high, LANE_ODD)};
}

// The neighbouring cells from `begin` up to `end`, of LANES.
SPECIALISED split_vector strip_load(const real *from, int64_t begin, int64_t end) {
  if (begin == 0 && end == LANES) return split_cells(vector_load(from), vector_load(from + LANES));
  return split_cells(vector_load_lanes(from, 2 * begin, 2 * end),
                     vector_load_lanes(from + LANES, 2 * begin - LANES, 2 * end - LANES));
}

SPECIALISED void strip_store(real *to, vector re, vector im, int64_t begin, int64_t end) {
  vector low = SHUFFLE(re, im, LANE_ZIP_LOW), high = SHUFFLE(re, im, LANE_ZIP_HIGH);
  if (begin == 0 && end == LANES) {
    vector_store(to, low);
    vector_store(to + LANES, high);
    return;
  }
  vector_store_lanes(to, low, 2 * begin, 2 * end);
  vector_store_lanes(to + LANES, high, 2 * begin - LANES, 2 * end - LANES);
}

// Multiplies by exp(-2 pi i row column / cells), for the strip that starts at `column`.
SPECIALISED void twist(const fft_axis *axis, vector *parts, int64_t row, int64_t column) {
  const double *a = axis->coarse + 2 * (row * column >> axis->shift);
  const double *b = axis->fine + 2 * (row * column & ((1 << axis->shift) - 1));
  split_vector base =
      split_repeat((real)(a[0] * b[0] - a[1] * b[1]), (real)(a[0] * b[1] + a[1] * b[0]));
  split_vector *value = (split_vector *)parts;
  *value =
      split_multiply(*value, split_multiply(base, ((const split_vector *)axis->twiddles)[row]));
}

// The lines are neighbouring columns of a sheet.
SPECIALISED void move_columns(line_block block, line_side side, real *sheet, bool storing) {
  real *const columns = sheet + 2 * block.first;
  const int64_t stride = 2 * block.axis->lines;
  const int64_t rows = side == MODES ? block.axis->modes : block.axis->line.length;
  const int64_t pitch = 2 * block.axis->pitch, re = block.real_part, im = 1 - re;
  for (int64_t row = 0; row < rows; row++) {
    prefetch_reals(columns + smaller(row + PREFETCH_ROWS, rows - 1) * stride, 2 * block.count);
    entry at = entry_at(block, side, row, storing);
    for (int64_t line = 0; line < block.count; line += LANES, at.parts += pitch) {
      real *cells = columns + row * stride + 2 * line;
      int64_t lanes = smaller(LANES, block.count - line);
      if (!storing) {
        split_vector value = strip_load(cells, 0, lanes);
        at.parts[re] = value.re * at.scale;
        at.parts[im] = value.im * at.scale;
      }
      if (side == TWISTED_CELLS) twist(block.axis, at.parts, row, block.first + line);
      if (storing) strip_store(cells, at.parts[re] * at.scale, at.parts[im] * at.scale, 0, lanes);
    }
  }
}

// `count` entries of one strip's rows, from `index` on. Transposing their reals gives each entry's
// two parts.
SPECIALISED void move_square(line_block block, line_side side, real *const rows[LANES],
                             int64_t index, int64_t count, bool storing) {
  const int64_t re = block.real_part, im = 1 - re;
  vector square[LANES];
  UNROLL(16)
  for (int lane = 0; lane < LANES; lane++) {
    const real *from = rows[lane] + 2 * index;
    __builtin_prefetch(from + PREFETCH_REALS);
    square[lane] = storing                 ? (vector){0}
                   : count == VECTOR_CELLS ? vector_load(from)
                                           : vector_load_lanes(from, 0, 2 * count);
  }
  if (!storing) vector_transpose(square, LANES);
  UNROLL(8)
  for (int64_t i = 0; i < VECTOR_CELLS; i++) {
    if (i >= count) continue;
    entry at = entry_at(block, side, index + i, storing);
    if (storing) square[2 * i] = at.parts[re] * at.scale;
    if (storing) square[2 * i + 1] = at.parts[im] * at.scale;
    if (!storing) at.parts[re] = square[2 * i] * at.scale;
    if (!storing) at.parts[im] = square[2 * i + 1] * at.scale;
  }
  if (!storing) return;
  vector_transpose(square, LANES);
  UNROLL(16)
  for (int lane = LANES - 1; lane >= 0; lane--) {
    if (count == VECTOR_CELLS) vector_store(rows[lane] + 2 * index, square[lane]);
    if (count != VECTOR_CELLS)
      vector_store_lanes(rows[lane] + 2 * index, square[lane], 0, 2 * count);
  }
}

// The lines are rows, which start at `array` and run on from plane to plane. Lanes past the last
// line share its row, and are stored before it.
SPECIALISED void move_rows(line_block block, line_side side, real *array, const fft_array *shape,
                           bool storing) {
  const int64_t length = side == MODES ? block.axis->modes : block.axis->line.length;
  int64_t plane = block.first / shape->rows, row = block.first % shape->rows;
  for (int64_t line = 0; line < block.count; line += LANES, block.buffer += 2 * block.axis->pitch) {
    real *rows[LANES];
    for (int lane = 0; lane < LANES; lane++) {
      rows[lane] = array + 2 * (plane * shape->plane_stride + row * shape->row_stride);
      if (line + lane + 1 < block.count && ++row == shape->rows) row = 0, plane++;
    }
    int64_t index = 0;
    for (; index + VECTOR_CELLS <= length; index += VECTOR_CELLS)
      move_square(block, side, rows, index, VECTOR_CELLS, storing);
    if (index < length) move_square(block, side, rows, index, length - index, storing);
  }
}

// Entry p of the matrix's row r is entry r + p * rows of the whole FFT, so a strip's lanes are
// neighbouring modes. This moves those from `lowest` up to `highest`, which are all of one sign.
SPECIALISED void move_folded_run(line_block block, real *modes, int64_t lowest, int64_t highest,
                                 bool storing) {
  const fft_axis *axis = block.axis;
  const real *deconvolution = axis->deconvolution;
  const int64_t rows = axis->lines, wrap = lowest < 0 ? rows * axis->line.length : 0;
  const int64_t pitch = 2 * axis->pitch, re = block.real_part, im = 1 - re;
  modes += 2 * (!block.fft_order ? axis->modes / 2 : lowest < 0 ? axis->modes : 0);
  for (int64_t p = (lowest + wrap) / rows; p * rows < highest + wrap; p++) {
    int64_t mode = p * rows + block.first - wrap, ahead = mode + PREFETCH_ROWS * rows;
    if (ahead < highest) prefetch_reals(modes + 2 * ahead, 2 * block.count);
    if (ahead < highest) prefetch_reals(deconvolution + ahead, block.count);
    vector *parts = entry_at(block, CELLS, p, storing).parts;
    for (int64_t line = 0; line < block.count; line += LANES, mode += LANES, parts += pitch) {
      int64_t begin = larger(0, lowest - mode);
      int64_t end = smaller(smaller(LANES, block.count - line), highest - mode);
      if (begin >= end) continue;
      vector scale = block.scaling * vector_load_lanes(deconvolution + mode, begin, end);
      if (storing) {
        strip_store(modes + 2 * mode, parts[re] * scale, parts[im] * scale, begin, end);
        continue;
      }
      split_vector value = strip_load(modes + 2 * mode, begin, end);
      parts[re] += value.re * scale;
      parts[im] += value.im * scale;
    }
  }
}

// Clears the entries of each strip that no mode is about to replace.
static void clear_gaps(line_block block) {
  const fft_axis *axis = block.axis;
  int64_t modes = axis->kind == PASS_FOLDED ? 0 : axis->modes;
  for (int64_t strip = 0; strip * LANES < block.count; strip++)
    memset(block.buffer + 2 * (strip * axis->pitch + modes - modes / 2), 0,
           (axis->line.length - modes) * sizeof(split_vector));
}

SPECIALISED void move_cells(line_block block, real *cells, const fft_array *shape, bool storing) {
  const fft_axis *axis = block.axis;
  const fft_array matrix = {.rows = axis->lines, .row_stride = axis->line.length};
  if (axis->kind == PASS_ROWS || axis->kind == PASS_FOLDED)
    move_rows(block, CELLS, cells, axis->kind == PASS_ROWS ? shape : &matrix, storing);
  else
    move_columns(block, CELLS, cells, storing);
}

SPECIALISED void move_modes(line_block block, real *modes, const fft_array *shape, bool storing) {
  const fft_axis *axis = block.axis;
  if (!storing && axis->kind != PASS_TWISTED) clear_gaps(block);
  switch (axis->kind) {
  case PASS_ROWS:
    move_rows(block, MODES, modes, shape, storing);
    break;
  case PASS_COLUMNS:
    move_columns(block, MODES, modes, storing);
    break;
  case PASS_TWISTED:
    move_columns(block, TWISTED_CELLS, modes, storing);
    break;
  case PASS_FOLDED:
    move_folded_run(block, modes, 0, axis->modes - axis->modes / 2, storing);
    if (axis->modes > 1) move_folded_run(block, modes, -(axis->modes / 2), 0, storing);
    break;
  }
}

void VARIANT(fft_block)(const fft_pass *pass, int64_t index, void *buffer) {
  const fft_axis *axis = pass->axis;
  int64_t blocks = divide_up(axis->lines, axis->block), sheet = index / blocks;
  int64_t vector_index = sheet / axis->sheets;
  line_block block = {.axis = axis,
                      .buffer = buffer,
                      .first = index % blocks * axis->block,
                      .real_part = pass->sign > 0,
                      .fft_order = pass->fft_order};
  block.count = smaller(axis->block, axis->lines - block.first);
  block.scaling = (real)scaling_factor(pass->scales, VARIANT_SINGLE, vector_index, pass->analysing);
  sheet %= axis->sheets;
  real *cells = (real *)pass->cells.data + 2 * fft_row_start(&pass->cells, vector_index, sheet);
  real *modes = (real *)pass->modes.data + 2 * fft_row_start(&pass->modes, vector_index, sheet);

  if (pass->analysing) move_cells(block, cells, &pass->cells, false);
  if (!pass->analysing) move_modes(block, modes, &pass->modes, false);
  for (int64_t strip = 0; strip * LANES < block.count; strip++)
    VARIANT(butterflies)(&axis->line, (split_vector *)buffer + strip * axis->pitch);
  if (pass->analysing) move_modes(block, modes, &pass->modes, true);
  if (!pass->analysing) move_cells(block, cells, &pass->cells, true);
}
