// A spec's input or output in host memory, read and written as plain numbers.
#ifndef NUFFT_TESTS_GRID_ARRAYS_H
#define NUFFT_TESTS_GRID_ARRAYS_H

#include "tests/grid/route.h"

#include <complex.h>

typedef struct grid_array {
  grid_block block;
  int type;
  bool is_complex;
  int64_t shape[3]; // with ones in front
  int64_t rows, points, components;
  int64_t element_bytes, batch_stride, element_stride;
} grid_array;

// One element.
typedef struct grid_place {
  int64_t row, point, component;
} grid_place;

// Without its block.
grid_array array_describe(const nufft_grid_spec *spec, bool output);

// From the first element to the end of the last.
int64_t array_span(const grid_array *array);

int64_t array_count(const grid_array *array);
grid_place array_place(const grid_array *array, int64_t index);
char *array_at(const grid_array *array, grid_place place);

double complex array_get(const grid_array *array, grid_place place);
void array_set(const grid_array *array, grid_place place, double complex value);
uint64_t array_get_word(const grid_array *array, grid_place place);
void array_set_word(const grid_array *array, grid_place place, uint64_t word);

#endif
