// The kernels of deconvolve.h. Each takes one output a thread, and is bound by memory.
#include "core/cuda/nufft/fft/deconvolve.h"
#include "core/cuda/runtime/common.cuh"

namespace {

template <class T>
__global__ void fill(const __grid_constant__ kernel_series transform, double cells, int64_t count,
                     T *table) {
  int64_t mode = item_index();
  if (mode < count) table[mode] = T(1 / kernel_transform(&transform, mode / cells));
}

template <class T> struct Axes {
  int32_t modes[3], cells[3];
  const T *tables[3];
  int dim;
};

// A launch has `blocks` blocks for each row of the output's first axis.
template <class T, bool ANALYSING>
__global__ void deconvolve(const __grid_constant__ Axes<T> axes, uint32_t blocks, bool fft_order,
                           value_scales scales, const Complex<T> *__restrict__ input,
                           Complex<T> *__restrict__ output) {
  const int32_t *from = ANALYSING ? axes.cells : axes.modes,
                *to = ANALYSING ? axes.modes : axes.cells;
  uint32_t row = blockIdx.x / blocks, rest = row;
  int32_t x = (blockIdx.x - row * blocks) * blockDim.x + threadIdx.x;
  if (x >= to[0]) return;
  int64_t source = 0, stride = 1;
  T deconvolution = 1;
  bool held = true;
  for (int axis = 0; axis < axes.dim; axis++) {
    int32_t index = axis ? rest % to[axis] : x, cells = axes.cells[axis];
    if (axis) rest /= to[axis];
    int32_t mode = stage_mode(index, to[axis], fft_order || !ANALYSING);
    int32_t found =
        ANALYSING ? mode + (mode < 0 ? cells : 0) : stage_mode_index(mode, from[axis], fft_order);
    held = held && found >= 0;
    if (held) deconvolution *= axes.tables[axis][abs(mode)];
    source += found * stride;
    stride *= from[axis];
  }
  deconvolution *= T(scaling_factor(scales, sizeof(T) == 4, rest, ANALYSING));
  output[(int64_t)row * to[0] + x] =
      held ? input[source + rest * stride] * deconvolution : Complex<T>{};
}

} // namespace

cudaError_t deconvolve_fill(const spectrum_shape *shape, int axis, const kernel_series *transform,
                            void *table, cudaStream_t stream) {
  return with_precision(shape->single, [&](auto real) {
    using T = decltype(real);
    int64_t count = shape->modes[axis] / 2 + 1;
    return launch_items(fill<T>, count, {stream}, *transform, (double)shape->cells[axis], count,
                        static_cast<T *>(table));
  });
}

cudaError_t deconvolve_modes(const spectrum_shape *shape, void *const tables[3], bool analysing,
                             const stage_arguments *arguments, cudaStream_t stream) {
  return with_precision(shape->single, [&](auto real) {
    using T = decltype(real);
    Axes<T> axes = {.dim = shape->dim};
    for (int axis = 0; axis < 3; axis++) {
      axes.modes[axis] = (int32_t)shape->modes[axis];
      axes.cells[axis] = (int32_t)shape->cells[axis];
      axes.tables[axis] = static_cast<const T *>(tables[axis]);
    }
    const int64_t *to = analysing ? shape->modes : shape->cells;
    int threads = to[0] < ITEM_THREADS ? 32 * (int)blocks_for(to[0], 32) : ITEM_THREADS;
    auto blocks = (uint32_t)blocks_for(to[0], threads);
    auto *grid = static_cast<Complex<T> *>(arguments->grid),
         *modes = static_cast<Complex<T> *>(arguments->values);
    return launch(analysing ? deconvolve<T, true> : deconvolve<T, false>,
                  blocks * to[1] * to[2] * arguments->vectors, threads, 0, {stream}, axes, blocks,
                  arguments->fft_order, arguments->scales, analysing ? grid : modes,
                  analysing ? modes : grid);
  });
}
