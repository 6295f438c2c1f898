// The direct sum. A team of neighbouring threads shares one output's terms, and adds up its parts
// in shared memory. Phases are exact to double precision, whatever the arrays' type, so the kernel
// is bound by FP64 arithmetic; more often, it is so short that its launch is what counts.
//
// Only arrays of doubles can overflow such a sum on its way to a result that fits. An output that
// is not finite is summed again from inputs that are scaled down.
#include "core/cuda/nufft/direct_sum.h"
#include "core/cuda/runtime/common.cuh"

#include <algorithm>

namespace {

constexpr int THREADS = 512;

// The points, the targets or the modes.
template <class T, int DIM> struct Side : direct_sum_side {
  uint32_t modes[3];
  bool fft_order, real_data;

  __device__ bool is_real() const { return real_data && axes[0]; }
  __device__ bool is_half_spectrum() const { return real_data && !axes[0]; }

  __device__ void locate(uint32_t index, double (&coordinates)[DIM]) const {
#pragma unroll
    for (int axis = 0; axis < DIM; axis++) {
      if (axes[0]) {
        coordinates[axis] = static_cast<const T *>(axes[axis])[index];
        continue;
      }
      bool half = axis == 0 && real_data;
      uint32_t entries = half ? modes[0] / 2 + 1 : modes[axis];
      uint32_t rest = axis + 1 < DIM ? index / entries : 0, entry = index - rest * entries;
      coordinates[axis] = half ? (int32_t)entry : stage_mode(entry, entries, fft_order);
      index = rest;
    }
  }

  // An entry of a half spectrum stands for its mirror too.
  __device__ Complex<double> load(const void *array, int64_t index, double first_axis,
                                  double scaling) const {
    if (is_real()) return {scaling * static_cast<const T *>(array)[index], 0};
    Complex<T> value = static_cast<const Complex<T> *>(array)[index];
    double times = is_half_spectrum() ? stage_multiplicity((int32_t)first_axis, modes[0]) : 1;
    times *= scaling;
    return {times * value.re, times * value.im};
  }

  __device__ void store(void *array, int64_t index, Complex<double> value) const {
    if (is_real())
      static_cast<T *>(array)[index] = T(value.re);
    else
      static_cast<Complex<T> *>(array)[index] = {T(value.re), T(value.im)};
  }
};

template <class T, int DIM>
__global__ void __launch_bounds__(THREADS, 2)
    sum(const __grid_constant__ Side<T, DIM> inputs, const __grid_constant__ Side<T, DIM> outputs,
        direct_sum_arguments arguments, int team_bits) {
  __shared__ Complex<double> parts[THREADS];
  int team = 1 << team_bits, member = threadIdx.x & (team - 1);
  int64_t number = ((int64_t)blockIdx.x * THREADS + threadIdx.x) >> team_bits;
  int64_t vector = number / outputs.count;
  bool exists = vector < arguments.vectors;

  double coordinates[DIM];
  fold_map to_turns[DIM];
  outputs.locate(number - vector * outputs.count, coordinates);
#pragma unroll
  for (int axis = 0; axis < DIM; axis++)
    to_turns[axis] = {0, fold_turns_per_radian(arguments.sign * coordinates[axis])};
  await_earlier_kernels();

  // The team's first member gets the sum.
  auto add_terms = [&](double scaling) {
    Complex<double> total = {};
#pragma unroll 2
    for (uint32_t index = member; exists && index < inputs.count; index += team) {
      inputs.locate(index, coordinates);
      double turns = 0;
#pragma unroll
      for (int axis = 0; axis < DIM; axis++)
        turns += fold_part_turn(&to_turns[axis], coordinates[axis]);
      Complex<double> phase, value = inputs.load(arguments.input, vector * inputs.count + index,
                                                 coordinates[0], scaling);
      sincospi(2 * turns, &phase.im, &phase.re);
      total = total + value * phase;
    }
    for (int apart = team / 2; apart; apart /= 2) {
      if (member >= apart && member < 2 * apart) parts[threadIdx.x] = total;
      __syncthreads();
      if (member < apart) total = total + parts[threadIdx.x + apart];
    }
    return total;
  };

  bool pending = exists && member == 0;
#pragma unroll 1
  for (bool again = false;; again = true) {
    Complex<double> total = add_terms(again ? 0x1p-64 : 1);
    if (pending) outputs.store(arguments.output, number, total * (again ? 0x1p64 : 1));
    pending = pending && !(isfinite(total.re) && isfinite(total.im));
    if (sizeof(T) == 4 || again || !__syncthreads_or(pending)) return;
  }
}

} // namespace

cudaError_t direct_sum(const direct_sum_shape *shape, const direct_sum_arguments *arguments,
                       int multiprocessors, cuda_queue queue) {
  const direct_sum_side &from = arguments->to_points ? shape->frequencies : shape->points;
  const direct_sum_side &to = arguments->to_points ? shape->points : shape->frequencies;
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
      auto side = [&](const direct_sum_side &given) {
        Side<T, DIM> made = {given, {}, arguments->fft_order, shape->real};
        std::copy_n(shape->modes, DIM, made.modes);
        return made;
      };
      return launch(sum<T, DIM>, blocks_for(outputs << team_bits, THREADS), THREADS, 0, queue,
                    side(from), side(to), *arguments, team_bits);
    });
  });
}
