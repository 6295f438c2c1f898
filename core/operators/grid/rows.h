// What the transforms on regular grids hand to a back end: part of a batch, in resident memory.
// These are plain values that borrow the arrays.
#ifndef NUFFT_CORE_OPERATORS_GRID_ROWS_H
#define NUFFT_CORE_OPERATORS_GRID_ROWS_H

#include "core/base/element.h"

// No axis is longer than 2 to this power.
enum { GRID_MAX_BITS = 30 };

// Point i of row r is element r * batch_stride + i * element_stride.
typedef struct grid_view {
  void *data;
  nufft_type element;
  int64_t batch_stride, element_stride;
} grid_view;

// The output is the input itself, or clear of it.
typedef struct grid_rows {
  grid_view input, output;
  int64_t count;
  int64_t first; // the number of the first row within the whole batch
} grid_rows;

// How a back end maps a transform onto its device, for people to read.
typedef struct grid_method {
  char text[96];
} grid_method;

#endif
