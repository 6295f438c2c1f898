// The butterfly transforms as a back end sees them. Stage s combines each pair of elements whose
// indices differ only in bit s. Each stage has a bit to itself, so they may run in any order.
#ifndef NUFFT_CORE_OPERATORS_BUTTERFLY_STAGES_H
#define NUFFT_CORE_OPERATORS_BUTTERFLY_STAGES_H

#include "core/engine/backend.h"
#include "core/operators/grid/rows.h"

typedef enum butterfly_operation {
  BUTTERFLY_HADAMARD, // (a + b, a - b)
  BUTTERFLY_MATRIX,   // (m[0] a + m[1] b, m[2] a + m[3] b)
  BUTTERFLY_ZETA,     // (a + m[1] b, m[2] a + b) in uint32, where m[1] and m[2] are 0, 1 or -1
} butterfly_operation;

typedef struct butterfly_shape {
  butterfly_operation operation;
  nufft_type element;
  int bits;       // the length is 2^bits
  bool normalize; // divides by the length
  double matrices[GRID_MAX_BITS][4];
} butterfly_shape;

typedef struct butterfly_stages {
  grid_method (*method)(const void *device, const butterfly_shape *shape);
  // For one call of `run` with at most this many rows. NULL if the back end never needs any.
  int64_t (*scratch_bytes)(const void *device, const butterfly_shape *shape, int64_t rows);
  int (*run)(const backend_call *call, const butterfly_shape *shape, const grid_rows *rows,
             void *scratch);
} butterfly_stages;

#endif
