#include "tests/grid/arrays.h"

#include "core/base/fp16.h"

static const int64_t type_bytes[] = {[NUFFT_FLOAT64] = 8,  [NUFFT_FLOAT32] = 4, [NUFFT_FLOAT16] = 2,
                                     [NUFFT_BFLOAT16] = 2, [NUFFT_UINT32] = 4,  [NUFFT_UINT64] = 8};

grid_array array_describe(const nufft_grid_spec *spec, bool output) {
  bool halved = spec->transform == NUFFT_RFFT && output != spec->inverse;
  grid_array array = {.type = spec->type,
                      .is_complex = spec->transform == NUFFT_FFT || halved,
                      .shape = {1, 1, 1},
                      .rows = spec->batch,
                      .components = spec->components ? spec->components : 1};
  int dim = spec->dim ? spec->dim : 1;
  for (int axis = 0; axis < dim; axis++) array.shape[3 - dim + axis] = spec->shape[axis];
  if (halved) array.shape[2] = array.shape[2] / 2 + 1;
  array.points = array.shape[0] * array.shape[1] * array.shape[2];
  array.element_bytes = type_bytes[spec->type] * (array.is_complex ? 2 : 1);
  nufft_strides strides = output ? spec->output : spec->input;
  array.element_stride = strides.element ? strides.element : array.components;
  array.batch_stride = strides.batch ? strides.batch : array.points * array.element_stride;
  return array;
}

static int64_t offset_of(const grid_array *array, grid_place place) {
  return (place.row * array->batch_stride + place.point * array->element_stride + place.component) *
         array->element_bytes;
}

int64_t array_span(const grid_array *array) {
  return offset_of(array, array_place(array, array_count(array) - 1)) + array->element_bytes;
}

int64_t array_count(const grid_array *array) {
  return array->rows * array->points * array->components;
}

grid_place array_place(const grid_array *array, int64_t index) {
  int64_t point = index / array->components;
  return (grid_place){point / array->points, point % array->points, index % array->components};
}

char *array_at(const grid_array *array, grid_place place) {
  return array->block.memory + array->block.start + offset_of(array, place);
}

static double get_part(int type, const void *element, int part) {
  if (type == NUFFT_FLOAT64) return ((const double *)element)[part];
  if (type == NUFFT_FLOAT32) return ((const float *)element)[part];
  return (type == NUFFT_FLOAT16 ? fp16_widen : bfloat_widen)(((const uint16_t *)element)[part]);
}

static void set_part(int type, void *element, int part, double value) {
  if (type == NUFFT_FLOAT64)
    ((double *)element)[part] = value;
  else if (type == NUFFT_FLOAT32)
    ((float *)element)[part] = (float)value;
  else
    ((uint16_t *)element)[part] =
        (type == NUFFT_FLOAT16 ? fp16_narrow : bfloat_narrow)((float)value);
}

double complex array_get(const grid_array *array, grid_place place) {
  const char *element = array_at(array, place);
  return get_part(array->type, element, 0) +
         I * (array->is_complex ? get_part(array->type, element, 1) : 0);
}

void array_set(const grid_array *array, grid_place place, double complex value) {
  set_part(array->type, array_at(array, place), 0, creal(value));
  if (array->is_complex) set_part(array->type, array_at(array, place), 1, cimag(value));
}

uint64_t array_get_word(const grid_array *array, grid_place place) {
  const void *element = array_at(array, place);
  return array->type == NUFFT_UINT64 ? *(const uint64_t *)element : *(const uint32_t *)element;
}

void array_set_word(const grid_array *array, grid_place place, uint64_t word) {
  void *element = array_at(array, place);
  if (array->type == NUFFT_UINT64)
    *(uint64_t *)element = word;
  else
    *(uint32_t *)element = (uint32_t)word;
}
