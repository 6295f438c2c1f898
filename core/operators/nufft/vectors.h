// Arithmetic on stacks of vectors. Each operation is written here for one element, and
// a back end only loops over them. Compiles for the host and for the GPU.
//
// Arrays are resident, dense and in the working precision, with one row after another. The
// arithmetic is in double precision, since memory bounds it.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_VECTORS_H
#define NUFFT_CORE_OPERATORS_NUFFT_VECTORS_H

#include "core/engine/backend.h"
#include "core/operators/nufft/values.h"

#include <math.h>

typedef enum vector_operation {
  VECTOR_SCALE,     // output = input reals, with one row of reals for all
  VECTOR_COMBINE,   // output = a output + b input, with a pair (a, b) for each row
  VECTOR_EXPAND,    // a row for each coil of each image: output = other[coil] input[image]
  VECTOR_COLLECT,   // its adjoint, with a row for each image
  VECTOR_CORRELATE, // reals += factor Re(input conj(other))
  VECTOR_PROFILE,   // output *= 1 - factor d / modes, at d from `corner` on each axis; 1/2 at d = 0
  VECTOR_CARRY,     // output += input, which is in double precision
  VECTOR_CONVERT,   // output = input, in the other precision
  VECTOR_BALANCE,   // reals /= max(output, factor reals), 0 giving 1 / factor; the real output = 0
  VECTOR_OPERATION_COUNT
} vector_operation;

enum { VECTOR_PAIRS = 8 };

typedef struct vector_work {
  vector_operation operation;
  bool single;
  int64_t rows, count;
  const void *input, *other;
  void *output, *reals;
  const double *scalars; // the pairs; if NULL, the first few rows' are in `pairs`
  double pairs[VECTOR_PAIRS][2];
  double factor;
  // The coils' side is a slice of a stack, from vector `first` up to `end`, in which image i has
  // the vectors from i coils on. The images' side starts at the image of `first`.
  int32_t coils, first, end;
  int dim;
  int64_t modes[3], corner[3];
} vector_work;

// A dot product is summed in parts of this many elements, in a fixed order.
enum { VECTOR_PART = 4096 };

NUFFT_SHARED int64_t vector_parts(int64_t count) { return (count + VECTOR_PART - 1) / VECTOR_PART; }

// No count is zero. The first two allocate nothing and do not wait.
typedef struct vector_stages {
  int (*run)(const backend_call *call, const vector_work *work);
  // sums[row][part] = the sum of vector_product over that part of that row.
  int (*dots)(const backend_call *call, const vector_work *work, double *sums);
  // Waits for the work of every stream.
  void (*settle)(const backend_call *call);
} vector_stages;

// Re(input conj(other)), at an index into the whole stack.
NUFFT_SHARED double vector_product(const vector_work *work, bool single, int64_t index) {
  vector_value a = vector_load(single, work->input, index);
  vector_value b = vector_load(single, work->other, index);
  return a.re * b.re + a.im * b.im;
}

NUFFT_SHARED void vector_scale(const vector_work *work, bool single, const void *input,
                               int64_t index, double factor) {
  vector_value value = vector_load(single, input, index);
  vector_store(single, work->output, index, factor * value.re, factor * value.im);
}

NUFFT_SHARED void vector_combine(const vector_work *work, bool single, int64_t row, int64_t index) {
  double a = work->scalars ? work->scalars[2 * row] : work->pairs[row][0];
  double b = work->scalars ? work->scalars[2 * row + 1] : work->pairs[row][1];
  vector_value x = vector_load(single, work->output, index);
  vector_value y = vector_load(single, work->input, index);
  vector_store(single, work->output, index, a * x.re + b * y.re, a * x.im + b * y.im);
}

NUFFT_SHARED void vector_carry(const vector_work *work, bool single, int64_t index) {
  vector_value x = vector_load(single, work->output, index);
  vector_value y = vector_load(false, work->input, index);
  vector_store(single, work->output, index, x.re + y.re, x.im + y.im);
}

NUFFT_SHARED void vector_expand(const vector_work *work, bool single, int64_t row, int64_t column) {
  int32_t vector = work->first % work->coils + (int32_t)row;
  vector_value map = vector_load(single, work->other, vector % work->coils * work->count + column);
  vector_value x = vector_load(single, work->input, vector / work->coils * work->count + column);
  vector_store(single, work->output, row * work->count + column, map.re * x.re - map.im * x.im,
               map.re * x.im + map.im * x.re);
}

// An image whose first coils were in an earlier slice is added to.
NUFFT_SHARED void vector_collect(const vector_work *work, bool single, int64_t row,
                                 int64_t column) {
  int64_t start = (work->first / work->coils + row) * work->coils, coil = 0;
  int64_t coils = work->end - start < work->coils ? work->end - start : work->coils;
  vector_value sum = {0, 0};
  if (start < work->first) {
    coil = work->first - start;
    sum = vector_load(single, work->output, row * work->count + column);
  }
#ifdef __CUDA_ARCH__
#pragma unroll 8
#endif
  for (; coil < coils; coil++) {
    vector_value map = vector_load(single, work->other, coil * work->count + column);
    vector_value x =
        vector_load(single, work->input, (start + coil - work->first) * work->count + column);
    sum.re += map.re * x.re + map.im * x.im;
    sum.im += map.re * x.im - map.im * x.re;
  }
  vector_store(single, work->output, row * work->count + column, sum.re, sum.im);
}

NUFFT_SHARED double vector_profile(const vector_work *work, int64_t column) {
  double factor = 1;
  for (int axis = 0; axis < 3 && axis < work->dim; axis++) {
    int64_t modes = work->modes[axis];
    double distance = fabs((double)(column % modes - work->corner[axis]));
    factor *= distance == 0 ? 0.5 : 1 - work->factor * distance / (double)modes;
    column /= modes;
  }
  return factor;
}

NUFFT_SHARED void vector_balance(const vector_work *work, bool single, int64_t index) {
  double weight = vector_load_real(single, work->reals, index);
  double density = vector_load_real(single, work->output, index);
  bool crowded = weight > 0 && density > work->factor * weight;
  vector_store_real(single, work->reals, index, crowded ? weight / density : 1 / work->factor);
  vector_store_real(single, work->output, index, 0);
}

// The operation and the precision are those of `work`, given apart so that they can be constants.
NUFFT_SHARED __attribute__((always_inline)) void vector_element(const vector_work *work,
                                                                vector_operation operation,
                                                                bool single, int64_t row,
                                                                int64_t column) {
  int64_t index = row * work->count + column;
  switch (operation) {
  case VECTOR_SCALE:
    vector_scale(work, single, work->input, index, vector_load_real(single, work->reals, column));
    break;
  case VECTOR_COMBINE:
    vector_combine(work, single, row, index);
    break;
  case VECTOR_EXPAND:
    vector_expand(work, single, row, column);
    break;
  case VECTOR_COLLECT:
    vector_collect(work, single, row, column);
    break;
  case VECTOR_CORRELATE:
    vector_store_real(single, work->reals, index,
                      vector_load_real(single, work->reals, index) +
                          work->factor * vector_product(work, single, index));
    break;
  case VECTOR_PROFILE:
    vector_scale(work, single, work->output, index, vector_profile(work, column));
    break;
  case VECTOR_CARRY:
    vector_carry(work, single, index);
    break;
  case VECTOR_CONVERT: {
    vector_value value = vector_load(single, work->input, index);
    vector_store(!single, work->output, index, value.re, value.im);
    break;
  }
  default:
    vector_balance(work, single, index);
  }
}

#endif
