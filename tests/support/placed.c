#include "tests/support/placed.h"

#include "tests/support/gpu.h"

#include <stddef.h>

static void *place(void *host, int64_t bytes, bool on_gpu) {
  if (!on_gpu || !host) return host;
  void *copy = test_gpu_allocate(bytes);
  test_gpu_copy(copy, host, bytes);
  return copy;
}

test_placed test_placed_create(const test_problem *problem, int placement) {
  test_placed placed = {.placement = placement};
  for (int i = 0; i < 6; i++)
    placed.coordinates[i] =
        place(problem->coordinates[i], test_problem_coordinate_bytes(problem, i),
              placement & TEST_POINTS_ON_GPU);
  placed.c = place(problem->c, test_problem_c(problem).bytes, placement & TEST_C_ON_GPU);
  placed.f = place(problem->f, test_problem_f(problem).bytes, placement & TEST_F_ON_GPU);
  return placed;
}

void test_placed_destroy(test_placed *placed) {
  for (int i = 0; i < 6; i++)
    if (placed->placement & TEST_POINTS_ON_GPU) test_gpu_free(placed->coordinates[i]);
  if (placed->placement & TEST_C_ON_GPU) test_gpu_free(placed->c);
  if (placed->placement & TEST_F_ON_GPU) test_gpu_free(placed->f);
}

void test_placed_send(const test_placed *placed, const test_problem *problem) {
  if (placed->placement & TEST_C_ON_GPU)
    test_gpu_copy(placed->c, problem->c, test_problem_c(problem).bytes);
  if (placed->placement & TEST_F_ON_GPU)
    test_gpu_copy(placed->f, problem->f, test_problem_f(problem).bytes);
}

void test_placed_fetch(const test_placed *placed, test_problem *problem) {
  bool writes_c = test_problem_writes_c(problem);
  test_values output = test_problem_output(problem);
  if (placed->placement & (writes_c ? TEST_C_ON_GPU : TEST_F_ON_GPU))
    test_gpu_copy(output.data, writes_c ? placed->c : placed->f, output.bytes);
}
