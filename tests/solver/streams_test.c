// A plan's weights on a GPU with several streams: they outlast the work that reads them, and
// dropping them waits for no other work.
#include "tests/solver/fixture.h"
#include "tests/support/gpu.h"
#include "tests/support/gpu_cuda.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

// How long a gate holds a stream: before calls that must wait for it, and at most otherwise.
enum { BRIEFLY_MS = 100, AT_MOST_MS = 5000 };

static cudaStream_t held, moving;
static atomic_int milliseconds;
static atomic_bool passed;

static void wait_at_gate(void *unused) {
  (void)unused;
  while (atomic_fetch_sub(&milliseconds, 1) > 0) usleep(1000);
  passed = true;
}

static void close_gate(int duration) {
  TEST_CUDA(cudaDeviceSynchronize());
  milliseconds = duration;
  passed = false;
  TEST_CUDA(cudaLaunchHostFunc(held, wait_at_gate, NULL));
}

static void check_weights(int number) {
  problem p = numbered(number, 1);
  open_problem(&p, 2, &route);
  int64_t points = p.a.points, reals = 2 * p.a.columns;
  void *weights = draw(&p, points, 0, 2), *f = draw(&p, reals, -1, 1);
  void *exact = allocate(&p, 8 * reals, false);
  dense_add_normal(&p.a, weights, NULL, f, exact);
  void *first = place(&p, weights, points), *second = place(&p, draw(&p, points, 0, 2), points);
  void *input = place(&p, f, reals), *output = blank(&p, reals);
  // The first calls load kernels, which waits for the whole device.
  assert_ok(CALL(&p, set_weights, first));
  assert_ok(CALL(&p, normal, input, output));

  // The last weights take the memory of the first.
  close_gate(BRIEFLY_MS);
  assert_ok(CALL(&p, set_stream, held));
  assert_ok(CALL(&p, normal, input, output));
  assert_ok(CALL(&p, set_stream, moving));
  for (int i = 0; i < 2; i++) assert_ok(CALL(&p, set_weights, second));
  TEST_CUDA(cudaDeviceSynchronize());
  assert_within(&p, "normal", distance(fetch(&p, output, reals), exact, reals), 2 * p.tol);

  close_gate(AT_MOST_MS);
  assert_ok(CALL(&p, normal, input, output));
  assert_ok(CALL(&p, set_weights, first));
  assert_ok(CALL(&p, setpts, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL));
  bool waited = passed;
  milliseconds = 0;
  close_problem(&p);
  if (waited) fail_msg("case %d: dropping the weights waited for another stream", number);
}

static void weights_are_ordered_on_their_streams(void **state) {
  (void)state;
  for (int number = 1; number < CASES; number += SHAPES) check_weights(number);
}

int main(void) {
  if (!test_gpu_select("cuda:0")) return TEST_SKIPPED;
  TEST_CUDA(cudaStreamCreateWithFlags(&held, cudaStreamNonBlocking));
  TEST_CUDA(cudaStreamCreateWithFlags(&moving, cudaStreamNonBlocking));
  setenv("NUFFT_DIRECT_SUMS", "off", 1);
  gpu_arrays = true;
  nufft_default_opts(&route);
  route.server = "embedded";
  const struct CMUnitTest tests[] = {cmocka_unit_test(weights_are_ordered_on_their_streams)};
  return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
