// The one way that the benchmark times GPU work: the wall clock, from an idle device to an idle
// device. Only one thread may use the GPU meanwhile.
#ifndef NUFFT_BENCH_TIMER_H
#define NUFFT_BENCH_TIMER_H

#include <stdbool.h>

typedef struct bench_trial {
  void *context;
  void (*prepare)(void *context, bool last); // before each run, untimed; may be NULL
  bool (*run)(void *context);                // false if it failed
} bench_trial;

// The median milliseconds of five runs, or of three slow ones. The caller has warmed the work up.
// NaN if a run fails; infinite, and cut short, if the first takes longer than `give_up`.
double bench_median(bench_trial trial, double give_up);

#endif
