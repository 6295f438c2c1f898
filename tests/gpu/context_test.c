// Programs that reset the GPU between calls, as MATLAB's gpuDevice(1) does, and programs that have
// a CUDA context of their own, as PyCUDA's do. A reset touches only this process's context.
#include "core/engine/engine.h"
#include "tests/support/accuracy.h"
#include "tests/support/calls.h"
#include "tests/support/core_plan.h"
#include "tests/support/gpu.h"
#include "tests/support/gpu_cuda.h"
#include "tests/support/kinds.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

// Libraries are opened by hand, so that the program starts, and skips, where there is no driver.
static void *find(const char *library, const char *name) {
  void *opened = dlopen(library, RTLD_NOW), *function = opened ? dlsym(opened, name) : NULL;
  if (!function) fail_msg("%s", dlerror());
  return function;
}
#define DRIVER(type, name) ((type)find("libcuda.so.1", #name))
typedef CUresult (*device_function)(CUdevice);

// Even rounds use the runtime's call, and odd ones the driver's.
static void reset(int round) {
  if (round % 2) {
    assert_int_equal(DRIVER(device_function, cuDevicePrimaryCtxReset_v2)(0), CUDA_SUCCESS);
  } else {
    TEST_CUDA(cudaSetDevice(0));
    TEST_CUDA(cudaDeviceReset());
  }
}

static nufft_opts embedded(void) {
  nufft_opts opts;
  nufft_default_opts(&opts);
  opts.server = "embedded";
  return opts;
}

static test_problem parameters(void) {
  test_problem p = kind_parameters(1);
  p.tol = 1e-5;
  return p;
}

static void assert_exact(int status, test_problem *p, const test_placed *arrays) {
  assert_nufft(status);
  test_placed_fetch(arrays, p);
  assert_true(test_output_is_exact(p));
}

static void check_one_shots(test_problem *p) {
  for (int i = 0; i < 2; i++) {
    test_problem_draw(p);
    test_placed arrays = test_placed_create(p, i ? TEST_ALL_ON_GPU : TEST_ON_HOST);
    assert_exact(test_one_shot(p, &arrays, false, embedded()), p, &arrays);
    test_placed_destroy(&arrays);
  }
}

// An FFT of a prime length, for which cuFFT keeps tables on the GPU, of a pulse.
static void check_fft(nufft_core_engine *engine) {
  enum { LENGTH = 10007 };
  double(*values)[2] = test_allocate(LENGTH, sizeof *values);
  int64_t bytes = LENGTH * sizeof *values;
  values[0][0] = 1;
  void *input = test_gpu_allocate(bytes), *output = test_gpu_allocate(bytes);
  test_gpu_copy(input, values, bytes);
  nufft_grid_spec spec = {.size = sizeof spec,
                          .transform = NUFFT_FFT,
                          .type = NUFFT_FLOAT64,
                          .shape = {LENGTH},
                          .batch = 1};
  nufft_core_plan *plan = NULL;
  assert_core(nufft_core_plan_create_grid(engine, &spec, 0, &plan));
  assert_core(nufft_core_plan_transform(plan, input, output));
  test_gpu_copy(values, output, bytes);
  for (int i = 0; i < LENGTH; i++) assert_float_equal(values[i][0], 1, 1e-6);
  nufft_core_plan_destroy(plan);
  test_gpu_free(input);
  test_gpu_free(output);
  free(values);
}

#define assert_lost(call, message)                                                                 \
  do {                                                                                             \
    assert_status(call, NUFFT_ERROR_LOST, message);                                                \
    assert_non_null(strstr(message, "cuda:0 was reset"));                                          \
  } while (0)

static void calls_work_after_a_reset_and_old_plans_are_lost(void **state) {
  (void)state;
  test_problem p = parameters();
  test_problem_create(&p);
  test_placed host = test_placed_create(&p, TEST_ON_HOST);
  test_plan mended = {0};
  assert_nufft(test_makeplan(&mended, &p, embedded()));
  assert_nufft(test_setpts(mended, &p, &host));
  for (int round = 0; round < 4; round++) {
    test_plan dropped = {0};
    assert_nufft(test_makeplan(&dropped, &p, embedded()));
    assert_nufft(test_setpts(dropped, &p, &host));
    reset(round);
    // The first call after the reset is a new one, or else an old plan's.
    if (round < 2) check_one_shots(&p);
    assert_lost(test_execute(mended, &p, &host), nufft_last_error());
    assert_nufft(test_setpts(mended, &p, &host));
    assert_nufft(test_destroy(dropped));
    assert_exact(test_execute(mended, &p, &host), &p, &host);
  }
  assert_nufft(test_destroy(mended));
  test_problem_destroy(&p);
}

// The old engine goes last, when its addresses may belong to the new one.
static void an_engine_is_lost_and_a_new_one_works(void **state) {
  (void)state;
  for (int round = 0; round < 2; round++) {
    nufft_core_engine *old = NULL, *fresh = NULL;
    assert_core(nufft_core_engine_create("cuda:0", NULL, &old));
    check_fft(old);
    test_core_plan before = test_core_open(old, parameters());
    cudaStream_t stream = NULL;
    TEST_CUDA(cudaStreamCreate(&stream));
    assert_core(nufft_core_plan_set_stream(before.plan, stream));
    assert_core(test_core_execute(&before));
    reset(round);

    assert_core(nufft_core_engine_create("cuda:0", NULL, &fresh));
    check_fft(fresh);
    test_core_plan after = test_core_open(fresh, parameters());
    assert_lost(test_core_execute(&before), nufft_core_last_error());
    assert_lost(nufft_core_plan_wait(before.plan), nufft_core_last_error());
    assert_lost(test_core_set_points(&before), nufft_core_last_error());
    nufft_core_plan_destroy(before.plan);
    test_problem_destroy(&before.problem);
    assert_int_equal(test_core_status(old).memory_bytes, 0);
    nufft_core_engine_destroy(old);

    check_fft(fresh);
    test_core_check(&after);
    test_core_close(&after);
    nufft_core_engine_destroy(fresh);
  }
}

// A pool's memory outlives a reset, which programs call to get their memory back. Other programs
// share the card, so this asks about the block itself.
static void a_lost_engine_frees_its_memory(void **state) {
  (void)state;
  nufft_core_engine *engine = NULL;
  assert_core(nufft_core_engine_create("cuda:0", NULL, &engine));
  error_record error;
  void *block = NULL;
  enum { BYTES = 1 << 20 };
  assert_int_equal(nufft_engine_allocate(engine, NULL, BYTES, &block, &error), NUFFT_OK);
  reset(0);
  nufft_engine_release(engine, NULL, block, BYTES);
  struct cudaPointerAttributes attributes;
  TEST_CUDA(cudaPointerGetAttributes(&attributes, block));
  assert_int_equal(attributes.type, cudaMemoryTypeUnregistered);
  nufft_core_engine_destroy(engine);
}

// Only the zero mode is checked, which is the sum of the values.
typedef struct sum_job {
  int64_t points;
  double *x;
  nufft_complex *c, *f;
} sum_job;

static void *upload_filled(int64_t count, double first, double second) {
  double *values = test_allocate(count, sizeof *values);
  for (int64_t i = 0; i < count; i++) values[i] = i % 2 ? second : first;
  void *copy = NULL;
  TEST_CUDA(cudaMalloc(&copy, (size_t)count * sizeof *values));
  TEST_CUDA(cudaMemcpy(copy, values, (size_t)count * sizeof *values, cudaMemcpyDefault));
  TEST_CUDA(cudaDeviceSynchronize());
  free(values);
  return copy;
}

enum { SUM_MODES = 64 };
static sum_job sum_create(int64_t points) {
  return (sum_job){points, upload_filled(points, 0.5, -2), upload_filled(2 * points, 1, 0),
                   upload_filled(2L * SUM_MODES * SUM_MODES * SUM_MODES, 0, 0)};
}

// Reads in the order of the stream, in whatever context is current.
static void assert_summed(const sum_job *job, cudaStream_t stream) {
  double sum = 0;
  int64_t middle = SUM_MODES / 2, zero_mode = (middle * SUM_MODES + middle) * SUM_MODES + middle;
  TEST_CUDA(cudaMemcpyAsync(&sum, job->f + zero_mode, sizeof sum, cudaMemcpyDefault, stream));
  TEST_CUDA(cudaStreamSynchronize(stream));
  assert_float_equal(sum / (double)job->points, 1, 1e-6);
}

static const int64_t sum_modes[3] = {SUM_MODES, SUM_MODES, SUM_MODES};

// A drop-in sends lost points again, which it must not do with those that a reset has freed.
static void the_drop_in_survives_a_reset(void **state) {
  (void)state;
  test_path library = test_build_path("lib/nufft/libcufinufft.so");
  int (*makeplan)(int, int, const int64_t *, int, int, double, void **, void *) =
      find(library.text, "cufinufft_makeplan");
  int (*setpts)(void *, int64_t, double *, double *, double *, int, double *, double *, double *) =
      find(library.text, "cufinufft_setpts");
  int (*execute)(void *, void *, void *) = find(library.text, "cufinufft_execute");
  int (*destroy)(void *) = find(library.text, "cufinufft_destroy");
  void *plans[2] = {0};
  for (int round = 0; round < 2; round++) {
    reset(round);
    sum_job job = sum_create(100000);
    if (round) assert_int_not_equal(execute(plans[0], job.c, job.f), 0);
    assert_int_equal(makeplan(1, 3, sum_modes, 1, 1, 1e-9, &plans[round], NULL), 0);
    assert_int_equal(setpts(plans[round], job.points, job.x, job.x, job.x, 0, NULL, NULL, NULL), 0);
    assert_int_equal(execute(plans[round], job.c, job.f), 0);
    assert_summed(&job, NULL);
  }
  for (int i = 0; i < 2; i++) assert_int_equal(destroy(plans[i]), 0);
}

// The transform is long enough that a copy which did not wait for it would come first.
static void work_is_ordered_in_a_programs_own_context(void **state) {
  (void)state;
  CUcontext own = NULL, current = NULL;
  assert_int_equal(DRIVER(CUresult(*)(CUcontext *, unsigned, CUdevice), cuCtxCreate_v2)(&own, 0, 0),
                   CUDA_SUCCESS);
  for (int i = 0; i < 2; i++) {
    nufft_opts opts = embedded();
    if (i)
      TEST_CUDA(cudaStreamCreateWithFlags((cudaStream_t *)&opts.stream, cudaStreamNonBlocking));
    sum_job job = sum_create(1 << 23);
    nufft_plan plan = NULL;
    assert_nufft(nufft_makeplan(1, 3, sum_modes, 1, 1, 1e-12, &plan, &opts));
    assert_nufft(nufft_setpts(plan, job.points, job.x, job.x, job.x, 0, NULL, NULL, NULL));
    assert_nufft(nufft_execute(plan, job.c, job.f));
    assert_summed(&job, opts.stream);
    assert_nufft(nufft_destroy(plan));
  }
  assert_int_equal(DRIVER(CUresult(*)(CUcontext *), cuCtxGetCurrent)(&current), CUDA_SUCCESS);
  assert_ptr_equal(current, own);
  assert_int_equal(DRIVER(CUresult(*)(CUcontext), cuCtxDestroy_v2)(own), CUDA_SUCCESS);
}

int main(int count, char **arguments) {
  if (!test_gpu_select("cuda:0")) return TEST_SKIPPED;
  if (count > 1) cmocka_set_test_filter(arguments[1]);
  setenv("NUFFT_DEVICE", "cuda:0", 1);
  setenv("NUFFT_DIRECT_SUMS", "off", 1);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(calls_work_after_a_reset_and_old_plans_are_lost),
      cmocka_unit_test(an_engine_is_lost_and_a_new_one_works),
      cmocka_unit_test(a_lost_engine_frees_its_memory),
      cmocka_unit_test(the_drop_in_survives_a_reset),
      cmocka_unit_test(work_is_ordered_in_a_programs_own_context)};
  return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
