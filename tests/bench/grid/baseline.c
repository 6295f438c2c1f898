#include "tests/bench/grid/baseline.h"

#include <cuda_runtime_api.h>
#include <cufftXt.h>

static bool is_fft(const nufft_grid_spec *spec) { return spec->transform <= NUFFT_RFFT; }

baseline baseline_create(const nufft_grid_spec *spec, const bench_arrays *arrays) {
  static const cudaDataType complex_types[] = {CUDA_C_64F, CUDA_C_32F, CUDA_C_16F, CUDA_C_16BF};
  static const cudaDataType real_types[] = {CUDA_R_64F, CUDA_R_32F};
  baseline made = {.spec = spec, .arrays = arrays};
  if (!is_fft(spec)) return made;
  bool real = spec->transform == NUFFT_RFFT;
  struct side {
    long long sizes[3];
    cudaDataType type;
  } grid = {{spec->shape[0], spec->shape[1], spec->shape[2]},
            (real ? real_types : complex_types)[spec->type]},
    spectrum = grid;
  spectrum.type = complex_types[spec->type];
  if (real) spectrum.sizes[spec->dim - 1] = spec->shape[spec->dim - 1] / 2 + 1;
  struct side *from = spec->inverse ? &spectrum : &grid, *to = spec->inverse ? &grid : &spectrum;
  // The components of one field are a strided batch. cuFFT ignores strides without the sizes.
  int stride = spec->components;
  size_t scratch_bytes = 0;
  // A failure shows when the plan is run.
  cufftCreate(&made.handle);
  cufftXtMakePlanMany(made.handle, spec->dim, grid.sizes, stride ? from->sizes : NULL, stride, 1,
                      from->type, stride ? to->sizes : NULL, stride, 1, to->type,
                      stride ? stride : spec->batch, &scratch_bytes, spectrum.type);
  return made;
}

static bool copy(void *to, const void *from, int64_t bytes) {
  return !cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDeviceToDevice, NULL);
}

bool baseline_run(const baseline *baseline) {
  const nufft_grid_spec *spec = baseline->spec;
  const bench_arrays *arrays = baseline->arrays;
  if (!is_fft(spec)) return copy(arrays->output, arrays->input, arrays->input_bytes);
  bool destroys = spec->transform == NUFFT_RFFT && spec->inverse;
  return (!destroys || copy(arrays->spare, arrays->input, arrays->input_bytes)) &&
         !cufftXtExec(baseline->handle, destroys ? arrays->spare : arrays->input, arrays->output,
                      spec->inverse ? CUFFT_INVERSE : CUFFT_FORWARD) &&
         (!(destroys || spec->normalize) ||
          copy(arrays->spare, arrays->output, arrays->output_bytes));
}

void baseline_destroy(const baseline *baseline) {
  if (is_fft(baseline->spec)) cufftDestroy(baseline->handle);
}
