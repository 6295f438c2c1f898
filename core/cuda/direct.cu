// The direct sum. A team of neighbouring threads shares one output's terms, and adds up its parts
// in shared memory. Phases are exact to double precision, whatever the arrays' type, so the kernel
// is bound by FP64 arithmetic; more often, it is so short that its launch is what counts.
#include "core/cuda/common.cuh"
#include "core/cuda/direct.h"

#include <algorithm>

namespace {

constexpr int THREADS = 512;

// The points, the targets or the modes.
template <class T, int DIM> struct Side : direct_side {
  uint32_t modes[3];
  bool fft_order;

  __device__ void locate(uint32_t index, double (&place)[DIM]) const {
#pragma unroll
    for (int axis = 0; axis < DIM; axis++) {
      if (axes[0]) {
        place[axis] = static_cast<const T *>(axes[axis])[index];
        continue;
      }
      uint32_t rest = axis + 1 < DIM ? index / modes[axis] : 0;
      place[axis] = stage_mode(index - rest * modes[axis], modes[axis], fft_order);
      index = rest;
    }
  }
};

template <class T, int DIM>
__global__ void __launch_bounds__(THREADS)
    sum(const __grid_constant__ Side<T, DIM> inputs, const __grid_constant__ Side<T, DIM> outputs,
        direct_arguments arguments, int team_bits) {
  __shared__ Complex<double> parts[THREADS];
  int team = 1 << team_bits, member = threadIdx.x & (team - 1);
  int64_t number = ((int64_t)blockIdx.x * THREADS + threadIdx.x) >> team_bits;
  int64_t vector = number / outputs.count;
  bool exists = vector < arguments.vectors;
  const auto *values = static_cast<const Complex<T> *>(arguments.input) + vector * inputs.count;

  double place[DIM];
  fold_map to_turns[DIM];
  outputs.locate(number - vector * outputs.count, place);
#pragma unroll
  for (int axis = 0; axis < DIM; axis++)
    to_turns[axis] = {0, fold_turns_per_radian(arguments.sign * place[axis])};
  await_earlier_kernels();

  Complex<double> total = {};
#pragma unroll 2
  for (uint32_t index = member; exists && index < inputs.count; index += team) {
    inputs.locate(index, place);
    double turns = 0;
#pragma unroll
    for (int axis = 0; axis < DIM; axis++) turns += fold_part_turn(&to_turns[axis], place[axis]);
    Complex<double> phase, value = {values[index].re, values[index].im};
    sincospi(2 * turns, &phase.im, &phase.re);
    total = total + value * phase;
  }

  for (int apart = team / 2; apart; apart /= 2) {
    if (member >= apart && member < 2 * apart) parts[threadIdx.x] = total;
    __syncthreads();
    if (member < apart) total = total + parts[threadIdx.x + apart];
  }
  if (exists && member == 0)
    static_cast<Complex<T> *>(arguments.output)[number] = {T(total.re), T(total.im)};
}

} // namespace

cudaError_t direct_sum(const direct_shape *shape, const direct_arguments *arguments,
                       int multiprocessors, cuda_queue queue) {
  const direct_side &from = arguments->to_points ? shape->frequencies : shape->points;
  const direct_side &to = arguments->to_points ? shape->points : shape->frequencies;
  // Teams grow until they fill the device.
  int64_t outputs = arguments->vectors * to.count;
  int team_bits = 0;
  while (1 << team_bits < std::min<int64_t>(from.count, THREADS) &&
         outputs << team_bits < (int64_t)multiprocessors * THREADS)
    team_bits++;

  return with_precision(shape->single, [&](auto real) {
    return with_constant<1, 3>(shape->dim, [&](auto dim) {
      using T = decltype(real);
      constexpr int DIM = decltype(dim)::value;
      auto side = [&](const direct_side &given) {
        Side<T, DIM> made = {given, {}, arguments->fft_order};
        std::copy_n(shape->modes, DIM, made.modes);
        return made;
      };
      return launch(sum<T, DIM>, blocks_for(outputs << team_bits, THREADS), THREADS, 0, queue,
                    side(from), side(to), *arguments, team_bits);
    });
  });
}
