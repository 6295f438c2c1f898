// The loops round core/operators/nufft/ragged_point.h. A task is one set, so no two threads share a
// grid.
#include "core/cpu/nufft/ragged.h"

#include "core/cpu/nufft/cost_table.h"
#include "core/cpu/runtime/device.h"
#include "core/cpu/runtime/threads.h"

#include <string.h>

// As the other costs, for one thread.
static double cost(const void *device, const ragged_shape *shape) {
  (void)device;
  const points_shape *points = &shape->points;
  double cell_bytes = (double)stage_complex_bytes(points->single);
  if (shape->carried && !points->interpolating) cell_bytes += 2 * sizeof(vector_value);
  return cpu_costs.ragged_cell_seconds * ragged_point_cells(points) * (double)points->count +
         cpu_costs.ragged_grid_byte_seconds * cell_bytes * (double)points->vectors *
             (double)stage_volume(points->cells);
}

static double sorting_cost(const void *device, const points_shape *shape) {
  (void)device;
  return cpu_costs.sort_set_seconds +
         cpu_costs.sort_coordinate_seconds * shape->dim * (double)shape->count;
}

static int workers(const void *device, double seconds) {
  int threads = ((const cpu_device *)device)->threads;
  return threads_workers(threads, threads, seconds);
}

static inline __attribute__((always_inline, flatten)) void run_set(const ragged_work *work,
                                                                   bool spreading, int64_t set) {
  int dim = work->shape.points.dim;
  for (int64_t point = work->offsets[set]; point < work->offsets[set + 1]; point++) {
    if (dim == 1) ragged_point(work, 1, spreading, set, point);
    if (dim == 2) ragged_point(work, 2, spreading, set, point);
    if (dim == 3) ragged_point(work, 3, spreading, set, point);
  }
}

static void spread_set(const void *context, int64_t set, int worker) {
  (void)worker;
  const ragged_work *work = context;
  if (ragged_skips(work, set)) return;
  ragged_grid grid = ragged_grid_of(work, set);
  vector_work carrying = ragged_carrying(work, grid, 1);
  memset(grid.cells, 0, carrying.count * stage_complex_bytes(carrying.single));
  if (grid.carries) memset(grid.carries, 0, carrying.count * sizeof(vector_value));
  run_set(work, true, set);
  for (int64_t cell = 0; grid.carries && cell < carrying.count; cell++)
    vector_carry(&carrying, carrying.single, cell);
}

static void interpolate_set(const void *context, int64_t set, int worker) {
  (void)worker;
  const ragged_work *work = context;
  if (!ragged_skips(work, set)) run_set(work, false, set);
}

static int run(const backend_call *call, const ragged_work *work, bool spreading) {
  const cpu_device *device = call->device;
  ragged_shape slice = work->shape;
  slice.points.count = smaller(slice.points.count, work->end - work->begin);
  slice.points.vectors = work->sets;
  threads_run(threads_workers(device->threads, work->sets, cost(device, &slice)), work->sets,
              spreading ? spread_set : interpolate_set, work);
  return NUFFT_OK;
}

const ragged_stages cpu_ragged_stages = {.cost = cost,
                                         .sorting_cost = sorting_cost,
                                         .run = run,
                                         .workers = workers,
                                         .run_tasks = threads_run};
