#include "tests/bench/measure.h"

#include "tests/bench/timer.h"
#include "tests/support/gpu_cuda.h"

#include <math.h>
#include <stdio.h>

typedef struct attempt {
  bench_workload *workload;
  bench_plan plan;
  bench_column column;
} attempt;

// What a measurement must achieve to be worth finishing.
typedef struct demands {
  unsigned columns;
  double error;
  double milliseconds; // for a first run of any column
} demands;

bench_times bench_no_times(void) {
  return (bench_times){.milliseconds = {NAN, NAN, NAN}, .error = NAN};
}

static void prepare(void *context, bool last) {
  attempt *self = context;
  bench_workload_draw(self->workload, self->column != BENCH_EXECUTE, last);
}

static bool run(void *context) {
  attempt *self = context;
  bench_plan *plan = &self->plan;
  if (self->column == BENCH_EXECUTE) return bench_plan_execute(plan);
  if (self->column == BENCH_FRESH) return bench_plan_set_points(plan) && bench_plan_execute(plan);
  bool ran = bench_plan_make(plan) && bench_plan_set_points(plan) && bench_plan_execute(plan);
  return bench_plan_destroy(plan) && ran;
}

// Returns the error, and leaves the plan with the checked draw's points.
static double warm_up(attempt *self) {
  bench_plan *plan = &self->plan;
  bench_workload_draw(self->workload, true, true);
  bool ran = bench_plan_make(plan) && bench_plan_set_points(plan) && bench_plan_execute(plan);
  // A kernel's fault is the end of the process, so say whose it was.
  cudaError_t fault = cudaDeviceSynchronize();
  if (fault)
    fprintf(stderr, "%s: %s broke the CUDA context, with gpu_method %d and upsampfac %g\n",
            plan->arrays->shape.name, plan->library->label, plan->setting.method,
            plan->setting.oversampling);
  TEST_CUDA(fault);
  return ran ? bench_workload_error(self->workload) : INFINITY;
}

static bool accurate(double error, double allowed) { return isfinite(error) && error <= allowed; }

static bench_times measure(const bench_library *library, bench_workload *workload,
                           bench_setting setting, demands demands) {
  attempt self = {.workload = workload, .plan = {library, &workload->arrays, setting, NULL}};
  bench_times times = bench_no_times();
  double error = warm_up(&self);
  for (; self.column < BENCH_COLUMNS && accurate(error, demands.error); self.column++) {
    if (!(demands.columns >> self.column & 1)) continue;
    if (self.column == BENCH_ONESHOT) bench_plan_destroy(&self.plan);
    double median = bench_median((bench_trial){&self, prepare, run}, demands.milliseconds);
    if (isinf(median)) break; // each column holds the work of those before it
    times.milliseconds[self.column] = median;
    error = fmax(error, isnan(median) ? INFINITY : bench_workload_error(workload));
  }
  bench_plan_destroy(&self.plan);
  if (!accurate(error, demands.error)) times = bench_no_times();
  times.error = error;
  times.setting = setting;
  return times;
}

bench_times bench_measure_ours(const bench_library *ours, bench_workload *workload,
                               unsigned columns) {
  demands demands = {columns, workload->arrays.shape.tol, INFINITY};
  return measure(ours, workload, (bench_setting){0}, demands);
}

static bool applies(bench_setting setting, const bench_case *shape) {
  bool spreads_only = setting.method == 3;
  bool too_coarse = setting.oversampling == 1.25 && shape->tol < 1e-9;
  return !(spreads_only && shape->type == 2) && !too_coarse;
}

// By default the device's pool returns freed memory at each synchronise, and must map it anew.
static void keep_pool(bool keep) {
  cudaMemPool_t pool = NULL;
  uint64_t threshold = keep ? UINT64_MAX : 0;
  TEST_CUDA(cudaDeviceGetMemPool(&pool, 0));
  TEST_CUDA(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  TEST_CUDA(cudaDeviceSynchronize());
}

bench_times bench_measure_peer(const bench_library *peer, bench_workload *workload,
                               unsigned columns, bool search) {
  // The usual winners come first, so that the slow settings are dropped after one timed run.
  static const bench_setting settings[] = {{3, 2}, {3, 1.25}, {2, 2},   {2, 1.25},
                                           {0, 0}, {1, 2},    {1, 1.25}};
  const bench_case *shape = &workload->arrays.shape;
  unsigned searched = search ? columns & ~(1U << BENCH_ONESHOT) : 0;
  bench_times best = measure(peer, workload, (bench_setting){0},
                             (demands){columns & ~searched, INFINITY, INFINITY});
  double allowed = fmax(5 * shape->tol, isfinite(best.error) ? 2 * best.error : 0);
  double *execute = &best.milliseconds[BENCH_EXECUTE], *fresh = &best.milliseconds[BENCH_FRESH];
  keep_pool(true);
  for (size_t i = 0; searched && i < sizeof settings / sizeof *settings; i++) {
    if (!applies(settings[i], shape)) continue;
    // The margin keeps one disturbed run from losing the peer its best setting.
    double to_beat = fmax(*execute, *fresh), give_up = isnan(to_beat) ? INFINITY : 3 * to_beat + 5;
    bench_times times = measure(peer, workload, settings[i], (demands){searched, allowed, give_up});
    *fresh = fmin(*fresh, times.milliseconds[BENCH_FRESH]);
    *execute = fmin(*execute, times.milliseconds[BENCH_EXECUTE]);
    if (*execute == times.milliseconds[BENCH_EXECUTE]) {
      best.error = times.error;
      best.setting = times.setting;
    }
  }
  keep_pool(false);
  return best;
}
