#include "core/cpu/nufft/direct_sum.h"

#include "core/cpu/nufft/cost_table.h"
#include "core/cpu/nufft/routines.h"
#include "core/cpu/runtime/threads.h"

// A grid is as quick for all but a handful of points, so types 1 and 2 always take one.
double cpu_direct_sum_cost(const void *device, const direct_sum_shape *shape, int64_t vectors) {
  if (!shape->has_targets) return INFINITY;
  double points = (double)shape->points.count, targets = (double)shape->frequencies.count;
  double term =
      (cpu_costs.term_ns + cpu_costs.term_axis_ns * shape->dim) / cpu_lanes(device, false);
  return 1e-9 * (double)vectors *
         (points * targets * term + fmax(points, targets) * cpu_costs.sum_ns);
}

typedef struct summing {
  const cpu_routines *routines;
  direct_sum_work all; // of the first vector
  int64_t value_bytes, blocks;
} summing;

static void sum_block(const void *context, int64_t task, int worker) {
  (void)worker;
  const summing *job = context;
  direct_sum_work work = job->all;
  int64_t vector = task / job->blocks, block = task % job->blocks;
  work.input = (const char *)work.input + vector * work.inputs.count * job->value_bytes;
  work.output = (char *)work.output + vector * work.outputs.count * job->value_bytes;
  work.begin = work.outputs.count * block / job->blocks;
  work.end = work.outputs.count * (block + 1) / job->blocks;
  job->routines->direct_sum(&work);
}

int cpu_run_direct_sum(const backend_call *call, const direct_sum_shape *shape,
                       const direct_sum_arguments *arguments) {
  const cpu_device *device = call->device;
  summing job = {cpu_routines_of(device, shape->single),
                 {.dim = shape->dim,
                  .sign = arguments->sign,
                  .inputs = arguments->to_points ? shape->frequencies : shape->points,
                  .outputs = arguments->to_points ? shape->points : shape->frequencies,
                  .input = arguments->input,
                  .output = arguments->output},
                 .value_bytes = stage_complex_bytes(shape->single)};
  int64_t outputs = job.all.outputs.count;
  int workers = threads_workers(device->threads, arguments->vectors * outputs,
                                cpu_direct_sum_cost(device, shape, arguments->vectors));
  job.blocks = smaller(outputs, round_up(divide_up(outputs, DIRECT_SUM_OUTPUTS), workers));
  threads_run(workers, arguments->vectors * job.blocks, sum_block, &job);
  return NUFFT_OK;
}
