#include "tests/grid/route.h"

#include "tests/support/gpu.h"

grid_route route;

static int run_plan(const nufft_grid_spec *spec, void *input, void *output) {
  nufft_core_plan *plan = NULL;
  unsigned flags = input == output ? NUFFT_CORE_IN_PLACE : 0;
  int status = nufft_core_plan_create_grid(route.engine, spec, flags, &plan);
  if (!status) status = nufft_core_plan_transform(plan, input, output);
  if (!status) status = nufft_core_plan_wait(plan);
  nufft_core_plan_destroy(plan);
  return status;
}

static char *send(grid_block block) {
  if (!route.gpu_arrays) return block.memory;
  char *copy = test_gpu_allocate(block.bytes);
  test_gpu_copy(copy, block.memory, block.bytes);
  return copy;
}

static void fetch(grid_block block, char *copy) {
  if (!route.gpu_arrays) return;
  test_gpu_copy(block.memory, copy, block.bytes);
  test_gpu_free(copy);
}

int route_run(const nufft_grid_spec *spec, grid_block input, grid_block output) {
  bool shared = input.memory == output.memory;
  char *from = send(input), *to = shared ? from : send(output);
  int status = route.engine ? run_plan(spec, from + input.start, to + output.start)
                            : nufft_grid(spec, from + input.start, to + output.start, &route.opts);
  fetch(input, from);
  if (!shared) fetch(output, to);
  return status;
}

void route_transform(const nufft_grid_spec *spec, void *input, int64_t input_bytes, void *output,
                     int64_t output_bytes) {
  assert_status(
      route_run(spec, (grid_block){input, input_bytes, 0}, (grid_block){output, output_bytes, 0}),
      NUFFT_OK, route_error());
}

const char *route_error(void) {
  return route.engine ? nufft_core_last_error() : nufft_last_error();
}
