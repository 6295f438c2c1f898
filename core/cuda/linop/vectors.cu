// The kernels round core/operators/linop/elementwise.h. A block keeps to one row. It gives each
// thread one element or, to rescale or reduce, takes one part. Memory bounds them all.
#include "core/cuda/linop/vectors.h"
#include "core/cuda/runtime/common.cuh"
#include "core/operators/linop/elementwise.h"

#include <cub/block/block_reduce.cuh>

namespace {

constexpr int PART_ROUNDS = VECTOR_PART / ITEM_THREADS;

struct Larger {
  __device__ int32_t operator()(int32_t a, int32_t b) const { return max(a, b); }
};

__device__ int64_t part_column(uint32_t parts, int round) {
  return (int64_t)(blockIdx.x % parts) * VECTOR_PART + round * ITEM_THREADS + threadIdx.x;
}

template <class T, int OPERATION>
__global__ void __launch_bounds__(ITEM_THREADS, OPERATION == VECTOR_SUM_COILS ? 4 : 0)
    each(const __grid_constant__ vector_work work, uint32_t row_blocks) {
  int64_t column = (int64_t)(blockIdx.x % row_blocks) * ITEM_THREADS + threadIdx.x;
  if (column < work.count)
    vector_element(&work, vector_operation(OPERATION), sizeof(T) == 4, blockIdx.x / row_blocks,
                   column);
}

// Rescaling in place mostly has nothing to do, which a few large blocks find out soonest. Loading
// without a branch, here and below, keeps all of a thread's loads in flight.
template <class T>
__global__ void __launch_bounds__(ITEM_THREADS, 2)
    rescale_parts(const __grid_constant__ vector_work work, uint32_t parts) {
  int64_t row = blockIdx.x / parts;
  if (vector_keeps_row(&work, row)) return;
  Complex<T> values[PART_ROUNDS];
#pragma unroll
  for (int round = 0; round < PART_ROUNDS; round++) {
    int64_t column = min(part_column(parts, round), work.count - 1);
    vector_value value = vector_rescaled(&work, sizeof(T) == 4, row, column);
    values[round] = {(T)value.re, (T)value.im};
  }
  __syncthreads(); // the spare threads have read the row's last element
#pragma unroll
  for (int round = 0; round < PART_ROUNDS; round++)
    if (int64_t column = part_column(parts, round); column < work.count)
      static_cast<Complex<T> *>(work.output)[row * work.count + column] = values[round];
}

template <class T, int SUM>
__global__ void __launch_bounds__(ITEM_THREADS, 2)
    sum_parts(const __grid_constant__ vector_work work, uint32_t parts, double *sums) {
  using Reduce = cub::BlockReduce<double, ITEM_THREADS>;
  __shared__ typename Reduce::TempStorage storage;
  double sum = 0;
#pragma unroll
  for (int round = 0; round < PART_ROUNDS; round++) {
    int64_t column = part_column(parts, round);
    double term = vector_term(&work, vector_sum(SUM), sizeof(T) == 4, blockIdx.x / parts,
                              min(column, work.count - 1));
    sum += column < work.count ? term : 0;
  }
  sum = Reduce(storage).Sum(sum);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

template <class T>
__global__ void __launch_bounds__(ITEM_THREADS, 2)
    raise_peaks(const __grid_constant__ vector_work work, uint32_t parts) {
  using Reduce = cub::BlockReduce<int32_t, ITEM_THREADS>;
  __shared__ typename Reduce::TempStorage storage;
  int64_t row = blockIdx.x / parts;
  int32_t peak = 0;
#pragma unroll
  for (int round = 0; round < PART_ROUNDS; round++) {
    int64_t column = min(part_column(parts, round), work.count - 1);
    peak = max(peak, vector_peak(&work, sizeof(T) == 4, row, column));
  }
  peak = Reduce(storage).Reduce(peak, Larger());
  if (threadIdx.x == 0) atomicMax(vector_peak_of(&work, row), peak);
}

template <class Kernel, class... Arguments>
cudaError_t launch_parts(Kernel kernel, const vector_work &work, cudaStream_t stream,
                         const Arguments &...arguments) {
  int64_t parts = vector_parts(work.count);
  return launch(kernel, work.rows * parts, ITEM_THREADS, 0, {stream}, work, (uint32_t)parts,
                arguments...);
}

} // namespace

cudaError_t vectors_run(const vector_work *work, cudaStream_t stream) {
  int64_t row_blocks = blocks_for(work->count, ITEM_THREADS);
  return with_precision(work->single, [&](auto real) {
    using T = decltype(real);
    return with_constant<0, VECTOR_OPERATION_COUNT - 1>(work->operation, [&](auto operation) {
      if constexpr (decltype(operation)::value == VECTOR_RESCALE)
        return launch_parts(rescale_parts<T>, *work, stream);
      else
        return launch(each<T, decltype(operation)::value>, work->rows * row_blocks, ITEM_THREADS, 0,
                      {stream}, *work, (uint32_t)row_blocks);
    });
  });
}

cudaError_t vectors_sum(const vector_work *work, vector_sum sum, double *sums,
                        cudaStream_t stream) {
  return with_precision(work->single, [&](auto real) {
    using T = decltype(real);
    return launch_parts(sum == VECTOR_DOT ? sum_parts<T, VECTOR_DOT>
                                          : sum_parts<T, VECTOR_RESCALED_NORM>,
                        *work, stream, sums);
  });
}

cudaError_t vectors_raise_peaks(const vector_work *work, cudaStream_t stream) {
  return with_precision(work->single, [&](auto real) {
    return launch_parts(raise_peaks<decltype(real)>, *work, stream);
  });
}
