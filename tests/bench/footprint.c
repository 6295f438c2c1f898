#include "tests/bench/footprint.h"

#include "core/base/error.h"
#include "tests/support/gpu_cuda.h"

#include <math.h>
#include <stdio.h>

bench_footprint bench_no_footprint(void) {
  return (bench_footprint){.peak_bytes = NAN, .workspace_bytes = NAN, .bytes_per_point = NAN};
}

// The plan owns no workspace, so the engine's peak is that of everything else. The sort's scratch
// is gone before a workspace is needed, and an execute allocates nothing.
static int read_footprint(nufft_core_engine *engine, nufft_core_plan *plan,
                          const bench_arrays *arrays, bench_footprint *footprint) {
  void *const *points = arrays->points, *const *targets = arrays->targets;
  int64_t count = arrays->shape.points, target_count = arrays->shape.type == 3 ? count : 0;
  int64_t workspace = 0;
  nufft_core_status figures = {.size = sizeof figures};
  nufft_core_report report = {.size = sizeof report};
  int status = nufft_core_plan_set_points(plan, count, points[0], points[1], points[2],
                                          target_count, targets[0], targets[1], targets[2]);
  if (!is_error(status)) status = nufft_core_plan_workspace_size(plan, &workspace);
  if (!status) status = nufft_core_plan_report(plan, &report);
  if (!status) status = nufft_core_engine_status(engine, &figures);
  if (status) return status;
  double peak = (double)figures.memory_peak;
  *footprint =
      (bench_footprint){.report = report,
                        .peak_bytes = fmax(peak, (double)(figures.memory_bytes + workspace)),
                        .workspace_bytes = (double)workspace,
                        .bytes_per_point = peak / (double)(count + target_count)};
  return NUFFT_OK;
}

bench_footprint bench_our_footprint(const bench_arrays *arrays) {
  const bench_case *shape = &arrays->shape;
  nufft_core_spec spec = {.size = sizeof spec,
                          .type = shape->type,
                          .dim = shape->dim,
                          .single = shape->single,
                          .sign = 1,
                          .caller_workspace = 1,
                          .modes = {shape->modes[0], shape->modes[1], shape->modes[2]},
                          .vectors = shape->vectors,
                          .tol = shape->single ? (float)shape->tol : shape->tol};
  bench_footprint footprint = bench_no_footprint();
  nufft_core_engine *engine = NULL;
  nufft_core_plan *plan = NULL;
  int status = nufft_core_engine_create("cuda:0", NULL, &engine);
  if (!status) status = nufft_core_plan_create(engine, &spec, &plan);
  if (!is_error(status)) status = read_footprint(engine, plan, arrays, &footprint);
  if (status) fprintf(stderr, "%s: %s\n", shape->name, nufft_core_last_error());
  nufft_core_plan_destroy(plan);
  TEST_CUDA(cudaDeviceSynchronize());
  nufft_core_engine_destroy(engine);
  return footprint;
}

static double pool_bytes(cudaMemPool_t pool, enum cudaMemPoolAttr which) {
  uint64_t bytes = 0;
  TEST_CUDA(cudaMemPoolGetAttribute(pool, which, &bytes));
  return (double)bytes;
}

static double bytes_outside(cudaMemPool_t pool) {
  size_t free_bytes = 0, total_bytes = 0;
  TEST_CUDA(cudaDeviceSynchronize());
  TEST_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
  return (double)(total_bytes - free_bytes) - pool_bytes(pool, cudaMemPoolAttrReservedMemCurrent);
}

// cuFINUFFT takes its grid from the device's pool for the length of an execute, which a sample of
// free memory would miss. Its cuFFT plan's work area lies outside the pool, where the high-water
// mark would miss it, and shows as what destroying the plan gives back.
double bench_peer_peak(bench_plan plan) {
  cudaMemPool_t pool = NULL;
  uint64_t zero = 0;
  TEST_CUDA(cudaDeviceGetMemPool(&pool, 0));
  TEST_CUDA(cudaDeviceSynchronize());
  TEST_CUDA(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &zero));
  double before = pool_bytes(pool, cudaMemPoolAttrUsedMemCurrent);
  bool ran = bench_plan_make(&plan) && bench_plan_set_points(&plan) && bench_plan_execute(&plan);
  double with_plan = bytes_outside(pool);
  double pooled = fmax(pool_bytes(pool, cudaMemPoolAttrUsedMemHigh) - before, 0);
  bench_plan_destroy(&plan);
  return ran ? pooled + fmax(with_plan - bytes_outside(pool), 0) : NAN;
}
