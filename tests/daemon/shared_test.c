// Arrays from nufft_alloc, and the ring that carries all others to a local daemon. The argument is
// the device.
#include "tests/daemon/common.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MIB = 1 << 20, SMALL_RING = 4 * MIB, LEAST_CHARGE = 4 * MIB };

static test_daemon server;
static nufft_opts opts;

static void *allocate(int64_t bytes) {
  void *data = nufft_alloc((size_t)bytes);
  if (data) return data;
  print_error("%s\n", nufft_last_error());
  abort();
}

// The problem with those of x, c and f that `mask` names moved into the block, at odd offsets.
static test_problem move_arrays(const test_problem *problem, char *block, int mask) {
  test_problem moved = *problem;
  void **arrays[] = {&moved.coordinates[0], &moved.c, &moved.f};
  int64_t sizes[] = {test_problem_coordinate_bytes(problem, 0), test_problem_c(problem).bytes,
                     test_problem_f(problem).bytes};
  for (int i = 0; i < TEST_COUNT(arrays); i++) {
    if (mask & 1 << i) *arrays[i] = memcpy(block + 16, *arrays[i], (size_t)sizes[i]);
    block += 16 + sizes[i];
  }
  return moved;
}

// A GPU's sums differ in their last bits from run to run.
static void assert_same(const nufft_complex *got, test_values expected) {
  const nufft_complex *exact = expected.data;
  int64_t same = 0;
  while (same < expected.length && cabs(got[same] - exact[same]) < 1e-8) same++;
  assert_int_equal(same, expected.length);
}

static void await_pinned(int64_t bytes) {
  for (int tries = 0; tries < 3000 && status_of(server.endpoint).pinned_bytes != bytes; tries++)
    usleep(10000);
  assert_int_equal(status_of(server.endpoint).pinned_bytes, bytes);
}

// This comes first, while the ring is still too small for the job to pass through it unnoticed.
static void shared_arrays_bypass_the_ring_and_are_let_go(void **state) {
  (void)state;
  test_problem problem = make_problem(2, 2500000, 30);
  char *block = allocate(64 * MIB);
  test_problem shared = move_arrays(&problem, block, 7);
  assert_exact(run_one_shot(&shared, &opts), &shared);
  await_pinned(SMALL_RING + 64 * MIB);
  assert_error(nufft_free(block + 16), NUFFT_ERROR_ARGUMENT, "did not come from nufft_alloc");
  assert_int_equal(nufft_free(block), 0);
  await_pinned(SMALL_RING);
  test_problem_destroy(&problem);
}

static void any_mix_of_shared_and_ordinary_arrays_works(void **state) {
  (void)state;
  // A small job, and one whose values take more than one round of the ring.
  static const int64_t sizes[] = {1001, 2200001};
  char *block = allocate(64 * MIB);
  for (int i = 0; i < 2 * TEST_COUNT(sizes); i++) {
    test_problem problem = make_problem(1 + i % 2, sizes[i / 2], 24);
    assert_exact(run_one_shot(&problem, &opts), &problem);
    test_values expected = test_problem_output(&problem);
    for (int mask = 1; mask < 8; mask++) {
      test_problem mixed = move_arrays(&problem, block, mask);
      void **output = problem.type == 1 ? &mixed.f : &mixed.c, *own = NULL;
      if (*output == expected.data) *output = own = test_allocate(expected.bytes, 1);
      nufft_plan plan = make_plan(&mixed, &opts);
      for (int planned = 0; planned < 2; planned++) {
        assert_int_equal(planned ? run_plan(plan, &mixed) : run_one_shot(&mixed, &opts), 0);
        assert_same(*output, expected);
      }
      nufft_destroy(plan);
      free(own);
    }
    test_problem_destroy(&problem);
  }
  nufft_free(block);
  await_rest(server.endpoint, 0);
}

static void many_blocks_serve_many_connections_and_a_child(void **state) {
  (void)state;
  enum { BLOCKS = 150 };
  test_problem problem = make_problem(1, 200, 16), shared[BLOCKS];
  char *blocks[BLOCKS];
  nufft_request requests[BLOCKS];
  for (int i = 0; i < BLOCKS; i++) shared[i] = move_arrays(&problem, blocks[i] = allocate(8192), 7);
  for (int round = 0; round < 2; round++) {
    nufft_opts submitting = opts;
    for (int i = 0; i < BLOCKS; i++) {
      submitting.request = &requests[i];
      assert_int_equal(run_one_shot(&shared[i], &submitting), 0);
    }
    for (int i = 0; i < BLOCKS; i++) assert_exact(nufft_wait(requests[i]), &shared[i]);
  }
  int64_t pinned = status_of(server.endpoint).pinned_bytes;
  test_problem_clear_output(&shared[0]);
  pid_t child = fork();
  if (child == 0) _exit(run_one_shot(&shared[0], &opts) || nufft_free(blocks[1]));
  assert_child_succeeds(child);
  assert_exact(0, &shared[0]);
  assert_exact(run_one_shot(&shared[1], &opts), &shared[1]);
  for (int i = 0; i < BLOCKS; i++) nufft_free(blocks[i]);
  await_pinned(pinned - (int64_t)BLOCKS * LEAST_CHARGE);
  test_problem_destroy(&problem);
}

static void sizes_at_the_limits_are_served_or_refused(void **state) {
  (void)state;
  assert_int_equal(nufft_free(allocate(0)), 0);
  assert_int_equal(nufft_free(NULL), 0);
  assert_null(nufft_alloc(SIZE_MAX));
  assert_non_null(strstr(nufft_last_error(), "more than the host's"));
  struct rlimit files;
  getrlimit(RLIMIT_FSIZE, &files);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, files.rlim_max});
  void *refused = nufft_alloc(2 * (size_t)MIB);
  setrlimit(RLIMIT_FSIZE, &files);
  assert_true(!refused && strstr(nufft_last_error(), "ulimit -f"));
}

int main(int argc, char **argv) {
  const char *arguments[] = {"--user-pinned", "2G", NULL};
  const char *device = argc > 1 ? argv[1] : "cpu";
  if (!test_daemon_start(&server, device, arguments)) return 1;
  opts = options_for(server.endpoint);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(shared_arrays_bypass_the_ring_and_are_let_go),
      cmocka_unit_test(any_mix_of_shared_and_ordinary_arrays_works),
      cmocka_unit_test(many_blocks_serve_many_connections_and_a_child),
      cmocka_unit_test(sizes_at_the_limits_are_served_or_refused)};
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  return !test_daemon_stop(&server) || failures;
}
