// The kernels round core/operators/nufft/half_spectrum_mode.h. A team of lanes takes a segment of
// one row, so that a lane finds its row once for several entries. Memory bounds it.
#include "core/cuda/nufft/half_spectrum.h"
#include "core/cuda/runtime/common.cuh"

namespace {

constexpr int TEAM = 16, TURNS = 3;

template <class T, bool ANALYSING, bool FLAT>
__global__ void __launch_bounds__(ITEM_THREADS)
    pair(const __grid_constant__ half_spectrum_work work, uint32_t segments, int32_t segment) {
  constexpr half_spectrum_form FORM = {ANALYSING, sizeof(T) == 4, FLAT};
  int64_t team = item_index() / TEAM, number = team / segments;
  if (number >= work.rows) return;
  half_spectrum_row row = half_spectrum_find_row(&work, FORM, number);
  int32_t begin = (int32_t)(team - number * segments) * segment;
  int32_t end = min(begin + segment, work.columns);
  await_earlier_kernels();
  double scaling = half_spectrum_scaling(&work, FORM, &row);
  // A few entries are read before any is written, which keeps their loads in flight together.
  for (int32_t column = begin + threadIdx.x % TEAM; column < end; column += TURNS * TEAM) {
    vector_value entries[TURNS];
#pragma unroll
    for (int i = 0; i < TURNS; i++)
      entries[i] = half_spectrum_entry(&work, FORM, &row, scaling, min(column + i * TEAM, end - 1));
#pragma unroll
    for (int i = 0; i < TURNS; i++)
      if (column + i * TEAM < end)
        vector_store(FORM.single, row.output, column + i * TEAM, entries[i].re, entries[i].im);
  }
}

__global__ void tabulate(const __grid_constant__ half_spectrum_work work) {
  int64_t axis = item_index() / work.columns;
  if (axis < work.rows)
    half_spectrum_tabulate(&work, (int)axis, (int32_t)(item_index() % work.columns));
}

} // namespace

cudaError_t half_spectrum_launch(const half_spectrum_work *work, cuda_queue queue) {
  if (work->operation == HALF_SPECTRUM_TABULATE)
    return launch_items(tabulate, work->rows * work->columns, {queue.stream}, *work);
  // A small job is spread over more teams.
  int32_t segment = TURNS * TEAM * (work->rows * work->columns < 1 << 20 ? 1 : 6);
  auto segments = (uint32_t)blocks_for(work->columns, segment);
  return with_precision(work->single, [&](auto real) {
    using T = decltype(real);
    return with_constant<0, 1>(work->dim == 1, [&](auto flat) {
      constexpr bool FLAT = decltype(flat)::value;
      return launch_items(work->operation == HALF_SPECTRUM_ANALYSE ? pair<T, true, FLAT>
                                                                   : pair<T, false, FLAT>,
                          work->rows * segments * TEAM, queue, *work, segments, segment);
    });
  });
}
