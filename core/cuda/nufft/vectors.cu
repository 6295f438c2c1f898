// The kernels round core/operators/nufft/vectors.h. A block keeps to one row. It gives each thread
// one element or, in a dot product, sums one part. Memory bounds both.
#include "core/cuda/nufft/vectors.h"
#include "core/cuda/runtime/common.cuh"

#include <cub/block/block_reduce.cuh>

namespace {

template <class T, int OPERATION>
__global__ void __launch_bounds__(ITEM_THREADS, OPERATION == VECTOR_COLLECT ? 4 : 0)
    each(const __grid_constant__ vector_work work, uint32_t row_blocks) {
  int64_t column = (int64_t)(blockIdx.x % row_blocks) * ITEM_THREADS + threadIdx.x;
  if (column < work.count)
    vector_element(&work, vector_operation(OPERATION), sizeof(T) == 4, blockIdx.x / row_blocks,
                   column);
}

template <class T>
__global__ void __launch_bounds__(ITEM_THREADS, 2)
    sum_parts(const __grid_constant__ vector_work work, uint32_t parts, double *sums) {
  using Reduce = cub::BlockReduce<double, ITEM_THREADS>;
  __shared__ typename Reduce::TempStorage storage;
  int64_t row = blockIdx.x / parts, begin = (int64_t)(blockIdx.x % parts) * VECTOR_PART;
  double sum = 0;
#pragma unroll
  for (int offset = 0; offset < VECTOR_PART; offset += ITEM_THREADS) {
    int64_t column = begin + offset + threadIdx.x;
    // Loading without a branch keeps them all in flight.
    double product =
        vector_product(&work, sizeof(T) == 4, row * work.count + min(column, work.count - 1));
    sum += column < work.count ? product : 0;
  }
  sum = Reduce(storage).Sum(sum);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

} // namespace

cudaError_t vectors_run(const vector_work *work, cudaStream_t stream) {
  int64_t row_blocks = blocks_for(work->count, ITEM_THREADS);
  return with_precision(work->single, [&](auto real) {
    using T = decltype(real);
    return with_constant<0, VECTOR_OPERATION_COUNT - 1>(work->operation, [&](auto operation) {
      return launch(each<T, decltype(operation)::value>, work->rows * row_blocks, ITEM_THREADS, 0,
                    {stream}, *work, (uint32_t)row_blocks);
    });
  });
}

cudaError_t vectors_dots(const vector_work *work, double *sums, cudaStream_t stream) {
  int64_t parts = vector_parts(work->count);
  return with_precision(work->single, [&](auto real) {
    return launch(sum_parts<decltype(real)>, work->rows * parts, ITEM_THREADS, 0, {stream}, *work,
                  (uint32_t)parts, sums);
  });
}
