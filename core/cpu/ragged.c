// The loops round core/nufft/ragged_point.h. A task is one set, so no two threads share a grid.
#include "core/cpu/ragged.h"

#include "core/cpu/device.h"
#include "core/cpu/threads.h"

static double cost(const void *device, double cells, double bytes) {
  (void)device;
  return 2e-9 * cells + 0.05e-9 * bytes;
}

static void spread_set(const void *context, int64_t set, int worker) {
  (void)worker;
  const ragged_work *work = context;
  for (int64_t point = work->offsets[set]; point < work->offsets[set + 1]; point++)
    ragged_point(work, true, set, point);
}

static void interpolate_set(const void *context, int64_t set, int worker) {
  (void)worker;
  const ragged_work *work = context;
  for (int64_t point = work->offsets[set]; point < work->offsets[set + 1]; point++)
    ragged_point(work, false, set, point);
}

static int run(const backend_call *call, const ragged_work *work, bool spreading) {
  const cpu_device *device = call->device;
  double cells = (double)(work->end - work->begin) * pow(work->kernel.width, work->dim);
  threads_run(threads_workers(device->threads, work->sets, cost(device, cells, 0)), work->sets,
              spreading ? spread_set : interpolate_set, work);
  return NUFFT_OK;
}

const ragged_stages cpu_ragged_stages = {.cost = cost, .run = run};
