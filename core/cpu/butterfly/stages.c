// The butterfly transforms on the CPU: plain loops over a tile, which the compiler vectorises.
#include "core/operators/butterfly/stages.h"
#include "core/base/fp16.h"
#include "core/cpu/grid/reals.h"
#include "core/cpu/grid/tiled_stages.h"

#include <math.h>

typedef void stage_function(void *data, int64_t count, int64_t distance, const double matrix[4]);

// A stage whose pair (a, b) becomes (first, second). Pairs that are closer than a vector is long
// get loops of their own.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_STAGE(name, type, first, second)                                                    \
  static inline __attribute__((always_inline)) void name##_at(                                     \
      type *restrict data, int64_t count, int64_t distance, const double matrix[4]) {              \
    (void)matrix;                                                                                  \
    for (int64_t block = 0; block < count; block += 2 * distance)                                  \
      for (int64_t i = 0; i < distance; i++) {                                                     \
        type a = data[block + i], b = data[block + i + distance];                                  \
        data[block + i] = first;                                                                   \
        data[block + i + distance] = second;                                                       \
      }                                                                                            \
  }                                                                                                \
  static void name(void *data, int64_t count, int64_t distance, const double matrix[4]) {          \
    if (distance == 1)                                                                             \
      name##_at(data, count, 1, matrix);                                                           \
    else if (distance == 2)                                                                        \
      name##_at(data, count, 2, matrix);                                                           \
    else if (distance == 4)                                                                        \
      name##_at(data, count, 4, matrix);                                                           \
    else                                                                                           \
      name##_at(data, count, distance, matrix);                                                    \
  }
#define ROW(type, row) ((type)matrix[2 * row] * a + (type)matrix[2 * row + 1] * b)
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
DEFINE_STAGE(hadamard_single, float, a + b, a - b)
DEFINE_STAGE(hadamard_double, double, a + b, a - b)
DEFINE_STAGE(matrix_single, float, ROW(float, 0), ROW(float, 1))
DEFINE_STAGE(matrix_double, double, ROW(double, 0), ROW(double, 1))
DEFINE_STAGE(add_subsets, uint32_t, a, b + a)
DEFINE_STAGE(remove_subsets, uint32_t, a, b - a)
DEFINE_STAGE(add_supersets, uint32_t, a + b, b)
DEFINE_STAGE(remove_supersets, uint32_t, a - b, b)
// clang-format on

static stage_function *choose_stage(const butterfly_shape *shape) {
  bool single = shape->element != NUFFT_FLOAT64;
  if (shape->operation == BUTTERFLY_HADAMARD) return single ? hadamard_single : hadamard_double;
  if (shape->operation == BUTTERFLY_MATRIX) return single ? matrix_single : matrix_double;
  const double *m = shape->matrices[0];
  if (m[2] != 0) return m[2] > 0 ? add_subsets : remove_subsets;
  return m[1] > 0 ? add_supersets : remove_supersets;
}

// Normalising each pass keeps 16-bit values in range between them. If its sums could overflow, each
// stage halves instead. That is slower, but spares a short row of small values in the same tile.
static void apply_stages(const butterfly_shape *shape, const cpu_tile *tile, void *data) {
  static const double halving[4] = {0.5, 0.5, 0.5, -0.5};
  bool single = shape->element != NUFFT_FLOAT64;
  int64_t bytes = tile->count * (single ? 4 : 8);
  bool halves = shape->normalize && reals_have_large(data, bytes, single);
  stage_function *apply = !halves ? choose_stage(shape) : single ? matrix_single : matrix_double;
  for (int stage = tile->first; stage < tile->end; stage++)
    apply(data, tile->count, (int64_t)1 << (stage - tile->first + tile->carried),
          halves ? halving : shape->matrices[stage]);
  if (shape->normalize && !halves)
    reals_scale(data, bytes, single, ldexp(1, tile->first - tile->end));
}

static void transform(const void *context, const cpu_tile *tile) {
  const butterfly_shape *shape = context;
  if (element_bytes(shape->element) > 2) {
    apply_stages(shape, tile, tile->data);
    return;
  }
  bool half = shape->element == NUFFT_FLOAT16;
  uint16_t *stored = tile->data;
  float *wide = (float *)tile->data + CPU_TILE_ELEMENTS;
  for (int64_t i = 0; i < tile->count; i++)
    wide[i] = half ? fp16_widen(stored[i]) : bfloat_widen(stored[i]);
  apply_stages(shape, tile, wide);
  for (int64_t i = 0; i < tile->count; i++)
    stored[i] = half ? fp16_narrow(wide[i]) : bfloat_narrow(wide[i]);
}

static int run(const backend_call *call, const butterfly_shape *shape, const grid_rows *rows,
               void *scratch) {
  tiled_stages lines = {.rows = rows,
                        .bits = shape->bits,
                        .between = rows->output,
                        .transform = transform,
                        .context = shape};
  tiled_stages_run(call->device, &lines, scratch);
  return NUFFT_OK;
}

static int64_t scratch_bytes(const void *device, const butterfly_shape *shape, int64_t rows) {
  return tiled_stages_scratch(device, shape->bits, rows);
}

static grid_method method(const void *device, const butterfly_shape *shape) {
  (void)device;
  return tiled_stages_method(shape->bits);
}

const butterfly_stages cpu_butterfly_stages = {
    .method = method, .scratch_bytes = scratch_bytes, .run = run};
