#include "tests/bench/timer.h"

#include "core/base/clock.h"
#include "tests/support/gpu_cuda.h"

#include <math.h>

enum { RUNS = 5, SLOW_RUNS = 3, SLOW_MILLISECONDS = 50 };

double bench_median(bench_trial trial, double give_up) {
  double sorted[RUNS];
  int runs = RUNS;
  for (int run = 0; run < runs; run++) {
    if (trial.prepare) trial.prepare(trial.context, run == runs - 1);
    TEST_CUDA(cudaDeviceSynchronize());
    double start = clock_seconds();
    bool ran = trial.run(trial.context);
    TEST_CUDA(cudaDeviceSynchronize());
    double milliseconds = 1e3 * (clock_seconds() - start);
    if (!ran) return NAN;
    if (run == 0 && milliseconds > give_up) return INFINITY;
    if (run == 0 && milliseconds > SLOW_MILLISECONDS) runs = SLOW_RUNS;
    int place = run;
    for (; place > 0 && sorted[place - 1] > milliseconds; place--)
      sorted[place] = sorted[place - 1];
    sorted[place] = milliseconds;
  }
  return sorted[runs / 2];
}
