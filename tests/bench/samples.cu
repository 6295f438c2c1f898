// The direct sum at sampled outputs. A column of blocks shares each sample's terms, and every
// thread adds its part with an atomic. Double-precision arithmetic bounds the speed.
#include "tests/bench/kernels.h"

#include "tests/bench/draw.h"
#include "tests/bench/reals.cuh"

enum { THREADS = 256, BLOCKS_PER_SAMPLE = 8 };

// One from each of BENCH_SAMPLES equal stretches of the whole stack's output.
static __device__ int64_t sample_position(uint64_t seed, int sample, int64_t stack_length) {
  double place = (sample + bench_draw_unit(seed, BENCH_STREAM_SAMPLES, sample)) / BENCH_SAMPLES;
  return (int64_t)fmin(place * (double)stack_length, (double)(stack_length - 1));
}

// frequency * position / 2 pi, less a whole number. Each product is kept with its rounding error,
// so the result is good to about 1e-16 however many turns there were.
static __device__ double fraction_of_turn(double frequency, double position) {
  const double inverse = 0x1.45f306dc9c883p-3, inverse_rest = -0x1.6b01ec5417056p-57; // of 2 pi
  double radians = __dmul_rn(frequency, position);
  double radians_rest = fma(frequency, position, -radians);
  double turns = __dmul_rn(radians, inverse);
  double turns_rest =
      fma(radians, inverse, -turns) + radians * inverse_rest + radians_rest * inverse;
  return (turns - rint(turns)) + turns_rest;
}

static __device__ double phase_in_turns(const bench_arrays &arrays, int64_t c_index,
                                        int64_t f_index) {
  const bench_case &shape = arrays.shape;
  double turns = 0;
  for (int axis = 0; axis < shape.dim; axis++) {
    double frequency;
    if (shape.type == 3) {
      frequency = load_real(shape, arrays.targets[axis], f_index);
    } else {
      frequency = (double)(f_index % shape.modes[axis] - shape.modes[axis] / 2);
      f_index /= shape.modes[axis];
    }
    turns += fraction_of_turn(frequency, load_real(shape, arrays.points[axis], c_index));
  }
  return turns;
}

static __global__ void sum_samples(const __grid_constant__ bench_arrays arrays, int64_t inputs,
                                   int64_t outputs, uint64_t seed, double *sums) {
  const bench_case &shape = arrays.shape;
  int64_t position = sample_position(seed, (int)blockIdx.x, outputs * shape.vectors);
  int64_t output = position % outputs, first_input = position / outputs * inputs;
  double real = 0, imaginary = 0;
  for (int64_t i = blockIdx.y * THREADS + threadIdx.x; i < inputs;
       i += BLOCKS_PER_SAMPLE * THREADS) {
    bool reads_f = shape.type == 2;
    double sine, cosine;
    sincospi(2 * phase_in_turns(arrays, reads_f ? output : i, reads_f ? i : output), &sine,
             &cosine);
    double a = load_real(shape, arrays.input, 2 * (first_input + i));
    double b = load_real(shape, arrays.input, 2 * (first_input + i) + 1);
    real += a * cosine - b * sine;
    imaginary += a * sine + b * cosine;
  }
  atomicAdd(&sums[2 * blockIdx.x], real);
  atomicAdd(&sums[2 * blockIdx.x + 1], imaginary);
}

void bench_sum_samples(const bench_arrays *arrays, uint64_t seed, double *sums) {
  int64_t inputs = bench_case_input_length(&arrays->shape);
  int64_t outputs = bench_case_output_length(&arrays->shape);
  dim3 blocks(BENCH_SAMPLES, BLOCKS_PER_SAMPLE);
  sum_samples<<<blocks, THREADS>>>(*arrays, inputs, outputs, seed, sums);
}

static __global__ void gather_samples(const __grid_constant__ bench_arrays arrays,
                                      int64_t stack_length, uint64_t seed, double *samples) {
  int64_t position = sample_position(seed, (int)threadIdx.x, stack_length);
  for (int part = 0; part < 2; part++)
    samples[2 * threadIdx.x + part] = load_real(arrays.shape, arrays.output, 2 * position + part);
}

void bench_gather_samples(const bench_arrays *arrays, uint64_t seed, double *samples) {
  int64_t stack_length = bench_case_output_length(&arrays->shape) * arrays->shape.vectors;
  gather_samples<<<1, BENCH_SAMPLES>>>(*arrays, stack_length, seed, samples);
}
