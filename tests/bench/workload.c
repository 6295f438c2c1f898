#include "tests/bench/workload.h"

#include "tests/support/gpu.h"
#include "tests/support/gpu_cuda.h"

#include <math.h>

static size_t stack_bytes(const bench_case *shape, int64_t length) {
  return (size_t)(2 * bench_case_real_bytes(shape) * length * shape->vectors);
}

static bool allocate(void **memory, size_t bytes) {
  if (cudaMalloc(memory, bytes) == cudaErrorMemoryAllocation) {
    *memory = NULL;
    cudaGetLastError();
  }
  TEST_CUDA(cudaGetLastError());
  return *memory != NULL;
}

static bool allocate_arrays(bench_arrays *arrays) {
  const bench_case *shape = &arrays->shape;
  size_t axis_bytes = (size_t)(bench_case_real_bytes(shape) * shape->points);
  for (int axis = 0; axis < shape->dim; axis++)
    if (!allocate(&arrays->points[axis], axis_bytes) ||
        (shape->type == 3 && !allocate(&arrays->targets[axis], axis_bytes)))
      return false;
  return allocate(&arrays->input, stack_bytes(shape, bench_case_input_length(shape))) &&
         allocate(&arrays->output, stack_bytes(shape, bench_case_output_length(shape)));
}

bool bench_workload_create(bench_workload *workload, const bench_case *shape, uint64_t seed) {
  *workload = (bench_workload){.arrays.shape = *shape, .checked_seed = seed, .latest_seed = seed};
  workload->samples = test_gpu_allocate(sizeof workload->exact);
  if (!allocate_arrays(&workload->arrays)) {
    bench_workload_destroy(workload);
    return false;
  }
  bench_workload_draw(workload, true, true);
  TEST_CUDA(cudaMemset(workload->samples, 0, sizeof workload->exact));
  bench_sum_samples(&workload->arrays, seed, workload->samples);
  TEST_CUDA(cudaGetLastError());
  test_gpu_copy(workload->exact, workload->samples, sizeof workload->exact);
  return true;
}

void bench_workload_destroy(bench_workload *workload) {
  for (int axis = 0; axis < 3; axis++) {
    test_gpu_free(workload->arrays.points[axis]);
    test_gpu_free(workload->arrays.targets[axis]);
  }
  test_gpu_free(workload->arrays.input);
  test_gpu_free(workload->arrays.output);
  test_gpu_free(workload->samples);
}

void bench_workload_draw(bench_workload *workload, bool with_points, bool checked) {
  const bench_arrays *arrays = &workload->arrays;
  uint64_t seed = checked ? workload->checked_seed : ++workload->latest_seed;
  if (with_points) bench_draw_points(arrays, seed);
  bench_draw_input(arrays, seed);
  TEST_CUDA(cudaGetLastError());
  TEST_CUDA(cudaMemset(arrays->output, 0xff,
                       stack_bytes(&arrays->shape, bench_case_output_length(&arrays->shape))));
}

double bench_workload_error(const bench_workload *workload) {
  double found[2 * BENCH_SAMPLES], error_power = 0, exact_power = 0;
  bench_gather_samples(&workload->arrays, workload->checked_seed, workload->samples);
  TEST_CUDA(cudaGetLastError());
  test_gpu_copy(found, workload->samples, sizeof found);
  for (int i = 0; i < 2 * BENCH_SAMPLES; i++) {
    error_power += pow(found[i] - workload->exact[i], 2);
    exact_power += pow(workload->exact[i], 2);
  }
  // Outputs that happen to cancel are judged against the size that they would otherwise have. Each
  // part of an input has a mean square of 1/3.
  double inputs = (double)bench_case_input_length(&workload->arrays.shape);
  double usual_power = 2 * BENCH_SAMPLES * inputs / 3;
  return isnan(error_power) ? INFINITY : sqrt(error_power / fmax(exact_power, usual_power));
}
