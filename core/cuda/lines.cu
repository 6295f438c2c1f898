// One pass of the pruned FFT (see lines.h). A block takes a few neighbouring lines and decimates
// them in frequency, in place in shared memory, one butterfly a thread. The first stage reads
// global memory and the last writes it, both in natural order, so a pass is bound by that traffic.
//
// Neighbouring lanes take neighbouring addresses: along a line of the first axis, and across the
// lines of the others. The sign + is the sign - between conjugates.
#include "core/cuda/butterfly.cuh"
#include "core/cuda/lines.h"

namespace {

// Division by multiplying, exact while both numbers are under 2^16.
struct Divisor {
  uint32_t value, inverse;
  Divisor() = default;
  explicit Divisor(int divisor) : value(divisor), inverse(UINT32_MAX / divisor + 1) {}
  __device__ int quotient(int n) const { return value == 1 ? n : __umulhi(n, inverse); }
};

struct Stage {
  Divisor butterflies; // in a line
  Divisor stride;      // between a butterfly's values
  int twiddles;        // where its table starts
};

struct Pass : line_pass {
  Stage stage[LINE_MAX_STAGES];
  Divisor parts;
  int pitch, line_bits;
};

template <class T, bool ACROSS> struct Lines {
  const Pass &pass;
  Complex<T> *shared;
  int count; // of this block's lines that exist
  int64_t input_start, output_start;

  __device__ int input_length() const { return pass.analysing ? pass.plan.cells : pass.plan.modes; }
  __device__ int output_length() const {
    return pass.analysing ? pass.plan.modes : pass.plan.cells;
  }

  // Across lines, a thread keeps to one line; along them, the starts are those of the first.
  __device__ Lines(const Pass &pass, Complex<T> *shared) : pass(pass), shared(shared) {
    int64_t first = (int64_t)blockIdx.x << pass.line_bits;
    count = min(pass.outer * pass.inner - first, (int64_t)pass.lines);
    int64_t line = first + (ACROSS ? threadIdx.x & (pass.lines - 1) : 0);
    int64_t outer = ACROSS ? line / pass.inner : line,
            inner = ACROSS ? line - outer * pass.inner : 0;
    input_start = outer * input_length() * pass.inner + inner;
    output_start = outer * output_length() * pass.inner + inner;
  }

  __device__ int64_t global_offset(int line, int index, int length) const {
    return ACROSS ? index * pass.inner : line * length + index;
  }

  __device__ Complex<T> &cell(int line, int position) const {
    return shared[ACROSS ? (position << pass.line_bits) + line
                         : line * pass.pitch * pass.parts.value + position];
  }

  // The index in the array of modes of a cell of the spectrum, or -1; and its correction.
  __device__ int mode_index(int cell, T &correction) const {
    int mode = 2 * cell < pass.plan.cells ? cell : cell - pass.plan.cells;
    int index = stage_mode_index(mode, pass.plan.modes, pass.fft_order);
    correction = index >= 0 ? __ldg(static_cast<const T *>(pass.plan.corrections) + abs(mode)) : 0;
    return index;
  }

  __device__ Complex<T> scaled(Complex<T> value, T scale) const {
    return {value.re * scale, value.im * (pass.sign > 0 ? -scale : scale)};
  }

  template <int RADIX>
  __device__ void read(Complex<T> (&v)[RADIX], int line, int first, int stride) const {
    const Complex<T> *input = static_cast<const Complex<T> *>(pass.input) + input_start;
    if (pass.analysing) {
#pragma unroll
      for (int j = 0; j < RADIX; j++)
        v[j] = scaled(input[global_offset(line, first + j * stride, input_length())], 1);
      return;
    }
#pragma unroll
    for (int j = 0; j < RADIX; j++) {
      T correction;
      int index = mode_index(first + j * stride, correction);
      v[j] = scaled(index >= 0 ? input[global_offset(line, index, input_length())] : Complex<T>{},
                    correction);
    }
  }

  template <int RADIX>
  __device__ void write(const Complex<T> (&v)[RADIX], int line, int first, int stride) const {
    Complex<T> *output = static_cast<Complex<T> *>(pass.output) + output_start;
    if (!pass.analysing) {
#pragma unroll
      for (int j = 0; j < RADIX; j++)
        output[global_offset(line, first + j * stride, output_length())] = scaled(v[j], 1);
      return;
    }
#pragma unroll
    for (int j = 0; j < RADIX; j++) {
      T correction;
      int index = mode_index(first + j * stride, correction);
      if (index >= 0)
        output[global_offset(line, index, output_length())] = scaled(v[j], correction);
    }
  }

  template <int RADIX> __device__ void run(int number) const {
    const Stage &stage = pass.stage[number];
    bool first = number == 0, last = number == pass.plan.stages - 1;
    int butterflies = stage.butterflies.value, stride = stage.stride.value;
    for (int item = threadIdx.x; item < butterflies << pass.line_bits; item += blockDim.x) {
      int line = ACROSS ? item & (pass.lines - 1) : stage.butterflies.quotient(item);
      int index = ACROSS ? item >> pass.line_bits : item - line * butterflies;
      if (line >= count) break;

      // Later stages give neighbouring lanes the same butterfly of different parts.
      int position = index, turn = index;
      if (last) {
        position = __ldg(pass.plan.finals + index);
      } else if (!first) {
        int within = pass.parts.quotient(index), span = stage.stride.quotient(within);
        turn = within - span * stride;
        position = (index - within * pass.parts.value) * pass.pitch + span * stride * RADIX + turn;
      }
      Complex<T> v[RADIX], *cells = &cell(line, position);
      int step = (first ? pass.pitch : stride) << (ACROSS ? pass.line_bits : 0);
      if (first) {
        read(v, line, index, butterflies);
      } else {
#pragma unroll
        for (int j = 0; j < RADIX; j++) v[j] = cells[j * step];
      }
      butterfly(v);
      if (last) {
        write(v, line, index, butterflies);
        continue;
      }
      const Complex<T> *twiddles =
          static_cast<const Complex<T> *>(pass.plan.twiddles) + stage.twiddles + turn;
      cells[0] = v[0];
#pragma unroll
      for (int j = 1; j < RADIX; j++)
        cells[j * step] = v[j] * load_constant(twiddles + (j - 1) * stride);
    }
  }
};

template <class T, bool ACROSS>
__global__ void __launch_bounds__(512, sizeof(T) == 4 ? 2 : 1)
    transform(const __grid_constant__ Pass pass) {
  extern __shared__ uint4 shared[];
  Lines<T, ACROSS> lines(pass, reinterpret_cast<Complex<T> *>(shared));
  for (int number = 0; number < pass.plan.stages; number++) {
    if (number > 0) __syncthreads();
    repeat<LINE_MAX_RADIX + 1, 2>([&](auto radix) {
      constexpr int RADIX = decltype(radix)::value;
      if constexpr (720 % RADIX == 0) // no factor above 5
        if (pass.plan.radices[number] == RADIX) lines.template run<RADIX>(number);
    });
  }
}

} // namespace

cudaError_t lines_transform(const line_pass *given, cudaStream_t stream) {
  Pass pass = {*given};
  const line_plan &plan = pass.plan;
  pass.parts = Divisor(plan.radices[0]);
  pass.pitch = line_pitch(&plan);
  pass.line_bits = __builtin_ctz(pass.lines);
  for (int number = 0, stride = plan.cells, twiddles = 0; number < plan.stages; number++) {
    stride /= plan.radices[number];
    pass.stage[number] = {Divisor(plan.cells / plan.radices[number]), Divisor(stride), twiddles};
    twiddles += (plan.radices[number] - 1) * stride;
  }
  return with_precision(pass.single, [&](auto real) {
    using T = decltype(real);
    auto kernel = pass.inner > 1 ? transform<T, true> : transform<T, false>;
    size_t bytes = line_shared_bytes(&plan, pass.single) * pass.lines;
    cudaError_t result =
        bytes > 48 << 10 ? allow_shared_bytes(kernel, pass.shared_limit) : cudaSuccess;
    if (result) return result;
    return launch(kernel, blocks_for(pass.outer * pass.inner, pass.lines), pass.threads, bytes,
                  stream, pass);
  });
}
