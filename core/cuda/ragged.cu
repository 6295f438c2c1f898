// The kernel round core/nufft/ragged_point.h. Each thread takes one point, and finds its set by
// bisection. Scattered loads and atomic additions bound it.
#include "core/cuda/common.cuh"
#include "core/cuda/ragged.h"

namespace {

template <bool SPREADING> __global__ void each(const __grid_constant__ ragged_work work) {
  int64_t point = work.begin + item_index();
  if (point >= work.end) return;
  int64_t set = 0; // offsets[set] <= point < offsets[past]
  for (int64_t past = work.sets; past - set > 1;) {
    int64_t middle = (set + past) / 2;
    (work.offsets[middle] <= point ? set : past) = middle;
  }
  ragged_point(&work, SPREADING, set, point);
}

} // namespace

cudaError_t ragged_launch(const ragged_work *work, bool spreading, cudaStream_t stream) {
  return launch_items(spreading ? each<true> : each<false>, work->end - work->begin, {stream},
                      *work);
}
