// Spreading and interpolating one point of a ragged batch, straight on its set's grid. This is for
// sets too small for sorting to pay. A back end only loops over the points. Compiles for the host
// and for the GPU, under the same rules as fold.h.
#ifndef NUFFT_CORE_NUFFT_RAGGED_POINT_H
#define NUFFT_CORE_NUFFT_RAGGED_POINT_H

#include "core/nufft/stages.h"
#include "core/nufft/vectors.h"

// The small sets of a batch.
typedef struct ragged_shape {
  points_shape points; // counts all their points, and has a vector for each set
  int64_t largest;     // a set with more points is not one of them, and is skipped
  bool carried;        // rounding would build up in plain sums
} ragged_shape;

// One grid, or a stack of them.
typedef struct ragged_grid {
  void *cells;
  // If `carried`, a complex double for each cell. It takes the sums in single precision, and their
  // rounding errors in double. VECTOR_CARRY then finishes the grid.
  double *carries;
} ragged_grid;

// One slice of the sets. The arrays are resident.
typedef struct ragged_work {
  ragged_shape shape;
  fold_axis axes[3];
  nufft_kernel kernel;
  const void *coordinates[3];
  void *values;           // as the coordinates, one for each point of the whole batch
  const int64_t *offsets; // where each of the slice's sets starts, and the last one ends
  int64_t sets, begin, end;
  ragged_grid grids; // the carries are scratch
} ragged_work;

typedef struct ragged_stages {
  // Predicted seconds: for the small sets, and what sorting one set adds to its points_cost.
  double (*cost)(const void *device, const ragged_shape *shape);
  double (*sorting_cost)(const void *device, const points_shape *shape);
  // Spreading writes every cell of the small sets' grids. Allocates nothing, and does not wait.
  int (*run)(const backend_call *call, const ragged_work *work, bool spreading);
} ragged_stages;

// What a point costs, in cells reached. The polynomials count too.
NUFFT_SHARED double ragged_point_cells(const points_shape *shape) {
  double width = shape->width;
  return pow(width, shape->dim) * (shape->real ? 0.6 : 1) + shape->dim * width * width / 8;
}

NUFFT_SHARED bool ragged_skips(const ragged_work *work, int64_t set) {
  return work->offsets[set + 1] - work->offsets[set] > work->shape.largest;
}

// `set` counts from the start of the slice.
NUFFT_SHARED ragged_grid ragged_grid_of(const ragged_work *work, int64_t set) {
  const points_shape *shape = &work->shape.points;
  int64_t cells = set * stage_volume(shape->cells);
  ragged_grid grid = {(char *)work->grids.cells + cells * stage_complex_bytes(shape->single),
                      work->grids.carries ? work->grids.carries + 2 * cells : NULL};
  return grid;
}

// The VECTOR_CARRY that finishes this many grids.
NUFFT_SHARED vector_work ragged_carrying(const ragged_work *work, ragged_grid grid, int64_t sets) {
  vector_work carrying = {.operation = VECTOR_CARRY,
                          .single = work->shape.points.single,
                          .rows = 1,
                          .count = sets * stage_volume(work->shape.points.cells),
                          .input = grid.carries,
                          .output = grid.cells};
  return carrying;
}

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

NUFFT_SHARED void ragged_add(bool single, ragged_grid grid, int64_t real, double term) {
  if (!single) {
    double before = ragged_add_double((double *)grid.cells + real, term);
    if (grid.carries) ragged_add_double(grid.carries + real, fold_add(before, term).low);
  } else if (grid.carries) {
    ragged_add_double(grid.carries + real, term);
  } else {
    ragged_add_float((float *)grid.cells + real, (float)term);
  }
}

// A point's kernel along one axis.
typedef struct ragged_reach {
  int32_t first, cells;
  int width, packed;
  int64_t stride; // in reals
  double weights[KERNEL_MAX_WIDTH];
} ragged_reach;

NUFFT_SHARED void ragged_find_reach(const ragged_work *work, int axis, int64_t point,
                                    ragged_reach *reach) {
  const points_shape *shape = &work->shape.points;
  reach->packed = stage_packing(shape, axis) - 1;
  reach->stride = 2 * (axis > 0 ? shape->cells[0] : 1) * (axis > 1 ? shape->cells[1] : 1);
  if (axis >= shape->dim) {
    reach->first = 0;
    reach->cells = reach->width = 1;
    reach->weights[0] = 1;
    return;
  }
  const nufft_kernel *kernel = &work->kernel;
  fold_place place =
      fold_coordinate(&work->axes[axis], kernel->width,
                      vector_load_real(shape->single, work->coordinates[axis], point));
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

// A cell's share of an index into the grid's reals.
NUFFT_SHARED int64_t ragged_place(const ragged_reach *reach, int32_t cell) {
  return (cell >> reach->packed) * reach->stride + (cell & reach->packed);
}

NUFFT_SHARED vector_value ragged_load(const points_shape *shape, const void *array, int64_t real) {
  if (!shape->real) return vector_load(shape->single, array, real / 2);
  vector_value value = {vector_load_real(shape->single, array, real), 0};
  return value;
}

NUFFT_SHARED void ragged_point(const ragged_work *work, bool spreading, ragged_grid grid,
                               int64_t point) {
  const points_shape *shape = &work->shape.points;
  const bool single = shape->single, real = shape->real;
  ragged_reach x, y, z;
  ragged_find_reach(work, 0, point, &x);
  ragged_find_reach(work, 1, point, &y);
  ragged_find_reach(work, 2, point, &z);
  vector_value value = {0, 0};
  if (spreading) value = ragged_load(shape, work->values, real ? point : 2 * point);
  for (int32_t k = 0, plane = z.first; k < z.width; k++, plane = ragged_next(&z, plane))
    for (int32_t j = 0, row = y.first; j < y.width; j++, row = ragged_next(&y, row)) {
      int64_t start = ragged_place(&z, plane) + ragged_place(&y, row);
      for (int32_t i = 0, cell = x.first; i < x.width; i++, cell = ragged_next(&x, cell)) {
        // The pairs fill a whole width, which the analyser does not see.
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult)
        double weight = z.weights[k] * y.weights[j] * x.weights[i];
        int64_t place = start + ragged_place(&x, cell);
        if (spreading) {
          ragged_add(single, grid, place, FOLD_PRODUCT(weight, value.re));
          if (!real) ragged_add(single, grid, place + 1, FOLD_PRODUCT(weight, value.im));
        } else {
          vector_value term = ragged_load(shape, grid.cells, place);
          value.re += weight * term.re;
          value.im += weight * term.im;
        }
      }
    }
  if (!spreading && real) vector_store_real(single, work->values, point, value.re);
  if (!spreading && !real) vector_store(single, work->values, point, value.re, value.im);
}

#endif
