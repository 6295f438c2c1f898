// The loops round core/operators/nufft/vectors.h. A task is one part of one row.
#include "core/cpu/nufft/vectors.h"

#include "core/cpu/runtime/device.h"
#include "core/cpu/runtime/threads.h"

typedef struct part {
  int64_t row, begin, end;
} part;

typedef struct summing {
  const vector_work *work;
  double *sums;
} summing;

static part part_of(const vector_work *work, int64_t task) {
  int64_t parts = vector_parts(work->count), begin = task % parts * VECTOR_PART;
  return (part){task / parts, begin, smaller(begin + VECTOR_PART, work->count)};
}

// The work is a copy, so that the compiler knows that no store changes it.
static inline __attribute__((always_inline)) void run_part(vector_work work,
                                                           vector_operation operation, part part) {
  for (int64_t column = part.begin; work.single && column < part.end; column++)
    vector_element(&work, operation, true, part.row, column);
  for (int64_t column = part.begin; !work.single && column < part.end; column++)
    vector_element(&work, operation, false, part.row, column);
}

// The operations of each iteration have loops of their own, which vectorise.
static void run_task(const void *context, int64_t task, int worker) {
  (void)worker;
  const vector_work *work = context;
  part part = part_of(work, task);
  if (work->operation == VECTOR_SCALE)
    run_part(*work, VECTOR_SCALE, part);
  else if (work->operation == VECTOR_COMBINE)
    run_part(*work, VECTOR_COMBINE, part);
  else if (work->operation == VECTOR_EXPAND)
    run_part(*work, VECTOR_EXPAND, part);
  else
    run_part(*work, work->operation, part);
}

static void sum_task(const void *context, int64_t task, int worker) {
  (void)worker;
  const summing *job = context;
  const vector_work *work = job->work;
  part part = part_of(work, task);
  double sum = 0;
  for (int64_t column = part.begin; column < part.end; column++)
    sum += vector_product(work, work->single, part.row * work->count + column);
  job->sums[task] = sum;
}

static int share(const backend_call *call, const vector_work *work, threads_task *task,
                 const void *context) {
  const cpu_device *device = call->device;
  int64_t tasks = work->rows * vector_parts(work->count);
  double seconds = 1e-9 * (double)(work->rows * work->count);
  threads_run(threads_workers(device->threads, tasks, seconds), tasks, task, context);
  return NUFFT_OK;
}

static int run(const backend_call *call, const vector_work *work) {
  return share(call, work, run_task, work);
}

static int dots(const backend_call *call, const vector_work *work, double *sums) {
  return share(call, work, sum_task, &(summing){work, sums});
}

static void settle(const backend_call *call) { (void)call; }

const vector_stages cpu_vector_stages = {.run = run, .dots = dots, .settle = settle};
