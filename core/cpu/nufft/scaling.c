// The search of core/operators/nufft/scaling.h. The calling thread tries the probes, and only a
// vector that they do not settle is read in order, with a task for each part.
#include "core/cpu/nufft/scaling.h"

#include "core/cpu/nufft/cost_table.h"
#include "core/cpu/runtime/device.h"
#include "core/cpu/runtime/threads.h"

enum { RUN_REALS = 1024 }; // read with no branch between them

typedef struct searching {
  const scale_search *search;
  int64_t vector, start, count; // in reals
} searching;

static bool any_large(const scale_search *search, int64_t begin, int64_t end) {
  const float *floats = search->values, float_threshold = (float)scaling_threshold(true);
  const double *doubles = search->values, double_threshold = scaling_threshold(false);
  int large = 0;
  for (int64_t i = begin; search->single && i < end; i++)
    large |= !(fabsf(floats[i]) < float_threshold);
  for (int64_t i = begin; !search->single && i < end; i++)
    large |= !(fabs(doubles[i]) < double_threshold);
  return large;
}

static bool probes_find_large(const searching *job) {
  for (uint32_t number = 0; number < SCALING_PROBES && job->count > 0; number++) {
    int64_t real = job->start + scaling_probe(number, job->count);
    if (any_large(job->search, real, real + 1)) return true;
  }
  return false;
}

static void search_part(const void *context, int64_t part, int worker) {
  (void)worker;
  const searching *job = context;
  int64_t share = divide_up(job->count, job->search->parts);
  int64_t end = job->start + smaller((part + 1) * share, job->count);
  bool large = false;
  for (int64_t begin = job->start + part * share; begin < end && !large; begin += RUN_REALS)
    large = any_large(job->search, begin, smaller(begin + RUN_REALS, end));
  scaling_mark(job->search, job->vector, (int32_t)part, large);
}

int cpu_search_scales(const backend_call *call, const scale_search *search) {
  const cpu_device *device = call->device;
  for (int64_t vector = 0; search && vector < search->vectors; vector++) {
    int64_t start = scaling_start(search, vector);
    searching job = {search, vector, start, scaling_start(search, vector + 1) - start};
    if (probes_find_large(&job)) {
      for (int32_t part = 0; part < search->parts; part++) scaling_mark(search, vector, part, true);
      continue;
    }
    double seconds = cpu_costs.task_seconds.searched_real * (double)job.count;
    threads_run(threads_workers(device->threads, search->parts, seconds), search->parts,
                search_part, &job);
  }
  return NUFFT_OK;
}
