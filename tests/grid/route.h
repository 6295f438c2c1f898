// The way that this run of the tests reaches the transforms. For the main thread.
#ifndef NUFFT_TESTS_GRID_ROUTE_H
#define NUFFT_TESTS_GRID_ROUTE_H

#include "tests/support/testing.h"

#include <nufft.h>
#include <nufft_core.h>

typedef struct grid_route {
  nufft_opts opts;           // for libnufft
  nufft_core_engine *engine; // if not NULL, its plans are used instead
  bool on_gpu;               // the device is a GPU
  bool gpu_arrays;
} grid_route;
extern grid_route route;

// An allocation in host memory, and where in it an array starts.
typedef struct grid_block {
  char *memory;
  int64_t bytes, start;
} grid_block;

// Transforms one block into another, or into itself, by way of copies on the GPU if the route has
// its arrays there. Both blocks come back whole.
int route_run(const nufft_grid_spec *spec, grid_block input, grid_block output);

// The same for arrays that fill their blocks, failing the test unless the call succeeds.
void route_transform(const nufft_grid_spec *spec, void *input, int64_t input_bytes, void *output,
                     int64_t output_bytes);

const char *route_error(void);

// Each runs one file's tests, and returns how many failed.
int run_plan_tests(void);
int run_refusal_tests(void);
int run_sweep_tests(void);
int run_use_tests(void);

#endif
