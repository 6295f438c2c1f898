// Work is ordered on the caller's stream: input may still be on its way when a call is made, and an
// execute returns without waiting for it.
#include "tests/support/accuracy.h"
#include "tests/support/calls.h"
#include "tests/support/core_plan.h"
#include "tests/support/gpu.h"
#include "tests/support/gpu_cuda.h"
#include "tests/support/kinds.h"

#include <stdatomic.h>
#include <unistd.h>

// How long a gate holds a stream: before a call that must wait for it, and at most otherwise.
enum { BRIEFLY_MS = 20, AT_MOST_MS = 5000 };

// Holds a stream back until it is opened, or its time is up.
static struct {
  atomic_int milliseconds;
  atomic_bool passed;
} gate;

static void wait_at_gate(void *unused) {
  (void)unused;
  while (atomic_fetch_sub(&gate.milliseconds, 1) > 0) usleep(1000);
  gate.passed = true;
}

// A problem whose arrays hold NaN until the stream copies the real ones in, behind the gate.
typedef struct producer {
  test_problem *problem;
  const test_placed *arrays;
  cudaStream_t stream;
  test_placed source;
} producer;

static void produce(producer *from, bool points, int milliseconds) {
  test_problem *p = from->problem;
  test_problem_draw(p);
  test_placed_send(&from->source, p);
  struct {
    void *to, *from;
    int64_t bytes;
  } copies[8] = {{from->arrays->c, from->source.c, test_problem_c(p).bytes},
                 {from->arrays->f, from->source.f, test_problem_f(p).bytes}};
  for (int i = 0; i < 6 && points; i++) {
    copies[2 + i].to = from->arrays->coordinates[i];
    copies[2 + i].from = from->source.coordinates[i];
    copies[2 + i].bytes = test_problem_coordinate_bytes(p, i);
  }
  for (int i = 0; i < TEST_COUNT(copies); i++)
    if (copies[i].bytes) TEST_CUDA(cudaMemset(copies[i].to, 0xff, (size_t)copies[i].bytes));
  TEST_CUDA(cudaDeviceSynchronize());
  gate.milliseconds = milliseconds;
  gate.passed = false;
  TEST_CUDA(cudaLaunchHostFunc(from->stream, wait_at_gate, NULL));
  for (int i = 0; i < TEST_COUNT(copies); i++)
    if (copies[i].bytes)
      TEST_CUDA(cudaMemcpyAsync(copies[i].to, copies[i].from, (size_t)copies[i].bytes,
                                cudaMemcpyDeviceToDevice, from->stream));
}

// Waits for that stream alone.
static void assert_exact_on_stream(producer *from) {
  TEST_CUDA(cudaStreamSynchronize(from->stream));
  test_placed_fetch(from->arrays, from->problem);
  assert_true(test_output_is_exact(from->problem));
}

static void assert_did_not_wait(producer *from) {
  bool waited = gate.passed;
  gate.milliseconds = 0;
  assert_exact_on_stream(from);
  if (waited) fail_msg("%s: execute blocked", test_problem_describe(from->problem).text);
}

// Every type and dimension, with few points and sorted ones, and one axis long enough for cuFFT.
enum { CASES = 10 };
static test_problem case_parameters(int number) {
  test_problem p = kind_parameters(2 * number);
  p.tol = 1e-5;
  p.vectors = 1 + number % 2;
  if (number % 4 > 1) p.points = many_points(p.dim);
  if (number == CASES - 1) p.modes[0] = 40009;
  return p;
}

static void check_library(cudaStream_t stream) {
  nufft_opts opts;
  nufft_default_opts(&opts);
  opts.stream = stream;
  for (int number = 0; number < CASES; number++) {
    test_problem p = case_parameters(number);
    test_problem_create(&p);
    test_placed arrays = test_placed_create(&p, TEST_ALL_ON_GPU);
    producer from = {&p, &arrays, stream, test_placed_create(&p, TEST_ALL_ON_GPU)};
    // The first call loads kernels, which waits for the whole device and so would hide a race.
    assert_nufft(test_one_shot(&p, &arrays, true, opts));
    produce(&from, true, BRIEFLY_MS);
    assert_nufft(test_one_shot(&p, &arrays, true, opts));
    assert_exact_on_stream(&from);

    test_plan plan = {0};
    assert_nufft(test_makeplan(&plan, &p, opts));
    produce(&from, true, BRIEFLY_MS);
    assert_nufft(test_setpts(plan, &p, &arrays));
    assert_nufft(test_execute(plan, &p, &arrays));
    assert_exact_on_stream(&from);
    produce(&from, false, AT_MOST_MS);
    assert_nufft(test_execute(plan, &p, &arrays));
    assert_did_not_wait(&from);

    // A plan may be destroyed while its work is still queued.
    produce(&from, false, BRIEFLY_MS);
    assert_nufft(test_execute(plan, &p, &arrays));
    assert_nufft(test_destroy(plan));
    assert_exact_on_stream(&from);
    test_placed_destroy(&from.source);
    test_placed_destroy(&arrays);
    test_problem_destroy(&p);
  }
}

static void library_on_the_default_stream(void **state) {
  (void)state;
  check_library(NULL);
}

static void library_on_a_stream_of_the_caller(void **state) { check_library(*state); }

static void engine_on_a_stream_of_the_caller(void **state) {
  nufft_core_engine *engine = NULL;
  assert_core(nufft_core_engine_create("cuda:0", NULL, &engine));
  for (int number = 0; number < CASES; number++) {
    test_core_plan test = test_core_open(engine, case_parameters(number));
    test_core_check(&test);
    producer from = {&test.problem, &test.arrays, *state,
                     test_placed_create(&test.problem, TEST_ALL_ON_GPU)};
    assert_core(nufft_core_plan_set_stream(test.plan, from.stream));
    produce(&from, true, BRIEFLY_MS);
    assert_core(test_core_set_points(&test));
    assert_core(test_core_execute(&test));
    assert_exact_on_stream(&from);

    produce(&from, false, AT_MOST_MS);
    assert_core(test_core_execute(&test));
    nufft_core_plan_destroy(test.plan);
    test.plan = NULL;
    assert_did_not_wait(&from);
    test_placed_destroy(&from.source);
    test_core_close(&test);
  }
  nufft_core_engine_destroy(engine);
}

int main(void) {
  if (!test_gpu_select("cuda:0")) return TEST_SKIPPED;
  // It does not wait for the legacy default stream, so work that strays there runs too early.
  cudaStream_t stream = NULL;
  TEST_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const struct CMUnitTest streams[] = {
      cmocka_unit_test(library_on_the_default_stream),
      cmocka_unit_test_prestate(library_on_a_stream_of_the_caller, stream),
      cmocka_unit_test_prestate(engine_on_a_stream_of_the_caller, stream)};
  return cmocka_run_group_tests(streams, NULL, NULL) != 0;
}
