// Arrays in any mix of host and GPU memory, and what a call leaves as it was.
#include "core/engine/engine.h"
#include "tests/support/accuracy.h"
#include "tests/support/calls.h"
#include "tests/support/daemon.h"
#include "tests/support/gpu.h"
#include "tests/support/gpu_cuda.h"
#include "tests/support/kinds.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <sys/mman.h>

static nufft_opts options_for(const char *server) {
  nufft_opts opts;
  nufft_default_opts(&opts);
  opts.server = server;
  return opts;
}

static bool input_is_unchanged(const test_problem *p, const test_placed *arrays) {
  test_values input = test_problem_input(p);
  void *now = test_allocate(input.bytes, 1);
  test_gpu_copy(now, test_problem_writes_c(p) ? arrays->f : arrays->c, input.bytes);
  bool same = memcmp(now, input.data, (size_t)input.bytes) == 0;
  free(now);
  return same;
}

static bool came_out_right(int status, test_problem *p, const test_placed *arrays) {
  test_placed_fetch(arrays, p);
  if (status == NUFFT_OK && input_is_unchanged(p, arrays) && test_output_is_exact(p)) return true;
  print_error("%s, on the GPU: %s%s%s: status %d %s\n", test_problem_describe(p).text,
              arrays->placement & TEST_POINTS_ON_GPU ? "points " : "",
              arrays->placement & TEST_C_ON_GPU ? "c " : "",
              arrays->placement & TEST_F_ON_GPU ? "f" : "", status,
              status ? nufft_last_error() : "");
  return false;
}

// One plan serves all eight mixes, so each setpts moves it. Returns the number of failures.
static int check_mixes(test_problem p, nufft_opts opts) {
  p.tol = 1e-5;
  test_problem_create(&p);
  test_plan plan = {0};
  assert_nufft(test_makeplan(&plan, &p, opts));
  int failures = 0;
  for (int placement = TEST_ON_HOST; placement <= TEST_ALL_ON_GPU; placement++) {
    test_problem_set_direction(&p, false);
    test_placed arrays = test_placed_create(&p, placement);
    failures += !came_out_right(test_one_shot(&p, &arrays, true, opts), &p, &arrays);
    assert_nufft(test_setpts(plan, &p, &arrays));
    for (int adjoint = 0; adjoint < 2; adjoint++) {
      test_problem_set_direction(&p, adjoint);
      test_placed_send(&arrays, &p);
      failures += !came_out_right(test_execute(plan, &p, &arrays), &p, &arrays);
    }
    test_placed_destroy(&arrays);
  }
  assert_nufft(test_destroy(plan));
  test_problem_destroy(&p);
  return failures;
}

static int check_kinds(const char *server) {
  int failures = 0;
  for (int kind = 0; kind < KINDS; kind++) {
    test_problem p = kind_parameters(kind);
    p.vectors = 1 + kind % 2;
    if (kind == 0 || kind == 9) p.points = 300007; // several chunks on the wire
    failures += check_mixes(p, options_for(server));
  }
  return failures;
}

static void mixed_memory_embedded(void **state) {
  (void)state;
  assert_int_equal(check_kinds("embedded"), 0);
}

static void mixed_memory_with_a_daemon(void **state) {
  test_daemon daemon;
  assert_true(test_daemon_start(&daemon, *state, NULL));
  int failures = check_kinds(daemon.endpoint);
  assert_true(test_daemon_stop(&daemon));
  assert_int_equal(failures, 0);
}

static void managed_and_pinned_memory(void **state) {
  (void)state;
  for (int i = 0; i < 2 * KINDS; i += 5) {
    test_problem p = kind_parameters(i);
    p.tol = 1e-5;
    test_problem_create(&p);
    test_placed arrays = test_placed_create(&p, TEST_ON_HOST);
    test_values values[2] = {test_problem_c(&p), test_problem_f(&p)};
    void **special[2] = {&arrays.c, &arrays.f};
    for (int k = 0; k < 2; k++)
      TEST_CUDA(i % 2 ? cudaMallocManaged(special[k], (size_t)values[k].bytes, cudaMemAttachGlobal)
                      : cudaMallocHost(special[k], (size_t)values[k].bytes));
    arrays.placement = TEST_VALUES_ON_GPU;
    test_placed_send(&arrays, &p);
    assert_true(
        came_out_right(test_one_shot(&p, &arrays, false, options_for("embedded")), &p, &arrays));
    for (int k = 0; k < 2; k++) TEST_CUDA((i % 2 ? cudaFree : cudaFreeHost)(*special[k]));
    test_problem_destroy(&p);
  }
}

// CUDA refuses to pin pages that cannot be written, as WSL2 refuses to pin too many.
static void memory_that_cannot_be_pinned_is_still_copied(void **state) {
  (void)state;
  enum { BYTES = 1 << 16 };
  char *pages = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_ptr_not_equal(pages, MAP_FAILED);
  for (int i = 0; i < BYTES; i++) pages[i] = (char)(i % 101);
  assert_int_equal(mprotect(pages, BYTES, PROT_READ), 0);
  nufft_engine *engine = NULL;
  error_record error;
  assert_int_equal(nufft_engine_open("cuda:0", NULL, &engine, &error), NUFFT_OK);
  assert_status(nufft_engine_pin(engine, pages, BYTES, &error), NUFFT_OK, error.message);
  struct cudaPointerAttributes attributes;
  TEST_CUDA(cudaPointerGetAttributes(&attributes, pages));
  assert_int_equal(attributes.type, cudaMemoryTypeUnregistered);

  void *resident = test_gpu_allocate(BYTES), *back = test_allocate(BYTES, 1);
  assert_status(nufft_engine_copy_pinned(engine, NULL, resident, pages, BYTES, &error), NUFFT_OK,
                error.message);
  test_gpu_copy(back, resident, BYTES);
  assert_memory_equal(back, pages, BYTES);
  nufft_engine_unpin(engine, pages);
  nufft_core_engine_destroy(engine);
  test_gpu_free(resident);
  free(back);
  munmap(pages, BYTES);
}

static void current_device_is_restored(void **state) {
  (void)state;
  int devices = 0;
  TEST_CUDA(cudaGetDeviceCount(&devices));
  if (devices < 2) {
    print_message("needs two GPUs\n");
    skip();
  }
  test_problem p = kind_parameters(1);
  p.tol = 1e-5;
  test_problem_create(&p);
  for (int placement = TEST_ON_HOST; placement <= TEST_ALL_ON_GPU; placement++) {
    test_problem_draw(&p);
    test_placed arrays = test_placed_create(&p, placement);
    TEST_CUDA(cudaSetDevice(1));
    int status = test_one_shot(&p, &arrays, false, options_for("embedded")), current = 0;
    TEST_CUDA(cudaGetDevice(&current));
    assert_int_equal(current, 1);
    assert_true(came_out_right(status, &p, &arrays));
    test_placed_destroy(&arrays);
  }
  test_problem_destroy(&p);
}

int main(void) {
  if (!test_gpu_select("cuda:0")) return TEST_SKIPPED;
  setenv("NUFFT_DEVICE", "cuda:0", 1);
  const struct CMUnitTest memories[] = {
      cmocka_unit_test(mixed_memory_embedded),
      {"mixed_memory_with_a_gpu_daemon", mixed_memory_with_a_daemon, .initial_state = "cuda:0"},
      {"mixed_memory_with_a_cpu_daemon", mixed_memory_with_a_daemon, .initial_state = "cpu"},
      cmocka_unit_test(managed_and_pinned_memory),
      cmocka_unit_test(memory_that_cannot_be_pinned_is_still_copied),
      cmocka_unit_test(current_device_is_restored)};
  return cmocka_run_group_tests(memories, NULL, NULL) != 0;
}
