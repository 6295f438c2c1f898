// Spreading and interpolating one point of a ragged batch, straight on its set's grid. The sets are
// too sparse for sorting to pay. A back end only loops over the points. Compiles for the host and
// for the GPU, under the same rules as fold.h.
#ifndef NUFFT_CORE_NUFFT_RAGGED_POINT_H
#define NUFFT_CORE_NUFFT_RAGGED_POINT_H

#include "core/nufft/fold.h"
#include "core/nufft/vectors.h"

// One slice of the sets. The arrays are resident.
typedef struct ragged_work {
  int dim;
  bool single;
  fold_axis axes[3];
  nufft_kernel kernel;
  const void *coordinates[3];
  void *values;           // as the coordinates, one for each point of the whole batch
  const int64_t *offsets; // where each of the slice's sets starts, and the last one ends
  int64_t sets, begin, end;
  void *grids;
  // NULL if rounding may build up in the grids. Otherwise a complex double for each cell, which
  // takes the sums in single precision, and their rounding errors in double.
  double *carries;
} ragged_work;

// The slice has a point. `run` allocates nothing and does not wait.
typedef struct ragged_stages {
  // Predicted seconds to reach this many cells from points, and to stream this many bytes.
  double (*cost)(const void *device, double cells, double bytes);
  int (*run)(const backend_call *call, const ragged_work *work, bool spreading);
} ragged_stages;

// These return what was there before. On the host, one thread has the whole of a set.
#ifdef __CUDA_ARCH__
#define ragged_add_float atomicAdd
#define ragged_add_double atomicAdd
#else
static inline float ragged_add_float(float *sum, float term) {
  float before = *sum;
  *sum += term;
  return before;
}

static inline double ragged_add_double(double *sum, double term) {
  double before = *sum;
  *sum += term;
  return before;
}
#endif

NUFFT_SHARED void ragged_add(const ragged_work *work, int64_t real, double term) {
  if (!work->single) {
    double before = ragged_add_double((double *)work->grids + real, term);
    if (work->carries) ragged_add_double(work->carries + real, fold_add(before, term).low);
  } else if (work->carries) {
    ragged_add_double(work->carries + real, term);
  } else {
    ragged_add_float((float *)work->grids + real, (float)term);
  }
}

// A point's kernel along one axis.
typedef struct ragged_reach {
  int32_t first, cells;
  int width;
  double weights[KERNEL_MAX_WIDTH];
} ragged_reach;

NUFFT_SHARED void ragged_find_reach(const ragged_work *work, int axis, int64_t point,
                                    ragged_reach *reach) {
  if (axis >= work->dim) {
    reach->first = 0;
    reach->cells = reach->width = 1;
    reach->weights[0] = 1;
    return;
  }
  const nufft_kernel *kernel = &work->kernel;
  fold_place place =
      fold_coordinate(&work->axes[axis], kernel->width,
                      vector_load_real(work->single, work->coordinates[axis], point));
  reach->first = place.first;
  reach->cells = (int32_t)work->axes[axis].cells;
  reach->width = kernel->width;
  double u = 1 - 2 * place.fraction;
  for (int i = 0, pairs = (kernel->width + 1) / 2; i < pairs; i++) {
    double even = 0, odd = 0;
    for (int k = pairs; k >= 0; k--) {
      even = even * (u * u) + kernel->even[i][k];
      odd = odd * (u * u) + kernel->odd[i][k];
    }
    reach->weights[i] = even + u * odd;
    reach->weights[kernel->width - 1 - i] = even - u * odd;
  }
}

NUFFT_SHARED int32_t ragged_next(const ragged_reach *reach, int32_t cell) {
  return cell + 1 < reach->cells ? cell + 1 : 0;
}

// `set` counts from the start of the slice.
NUFFT_SHARED void ragged_point(const ragged_work *work, bool spreading, int64_t set,
                               int64_t point) {
  ragged_reach x, y, z;
  ragged_find_reach(work, 0, point, &x);
  ragged_find_reach(work, 1, point, &y);
  ragged_find_reach(work, 2, point, &z);
  vector_value value = {0, 0};
  if (spreading) value = vector_load(work->single, work->values, point);
  for (int32_t k = 0, plane = z.first; k < z.width; k++, plane = ragged_next(&z, plane))
    for (int32_t j = 0, row = y.first; j < y.width; j++, row = ragged_next(&y, row)) {
      int64_t start = ((set * z.cells + plane) * y.cells + row) * x.cells;
      for (int32_t i = 0, cell = x.first; i < x.width; i++, cell = ragged_next(&x, cell)) {
        // The pairs fill a whole width, which the analyser does not see.
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult)
        double weight = z.weights[k] * y.weights[j] * x.weights[i];
        if (spreading) {
          ragged_add(work, 2 * (start + cell), FOLD_PRODUCT(weight, value.re));
          ragged_add(work, 2 * (start + cell) + 1, FOLD_PRODUCT(weight, value.im));
        } else {
          vector_value term = vector_load(work->single, work->grids, start + cell);
          value.re += weight * term.re;
          value.im += weight * term.im;
        }
      }
    }
  if (!spreading) vector_store(work->single, work->values, point, value.re, value.im);
}

#endif
