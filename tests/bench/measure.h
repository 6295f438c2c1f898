// Times a library on a workload, and searches the peer's settings. No time is returned unless the
// sampled outputs were accurate enough. For one thread.
#ifndef NUFFT_BENCH_MEASURE_H
#define NUFFT_BENCH_MEASURE_H

#include "tests/bench/library.h"
#include "tests/bench/workload.h"

typedef enum bench_column {
  BENCH_EXECUTE, // execute
  BENCH_FRESH,   // setpts and execute
  BENCH_ONESHOT, // makeplan, setpts, execute and destroy
  BENCH_COLUMNS
} bench_column;

typedef struct bench_times {
  double milliseconds[BENCH_COLUMNS]; // not finite where there is no time
  double error;                       // the worst seen; infinite if a call failed
  bench_setting setting;              // of the execute column, as `error` is
} bench_times;

bench_times bench_no_times(void);

// `columns` has the bit 1 << column for each that is wanted. We run at our defaults, and must be
// within the tolerance.
bench_times bench_measure_ours(const bench_library *ours, bench_workload *workload,
                               unsigned columns);

// With `search`, the execute and fresh columns each have the time of their fastest setting whose
// error is within five times the tolerance, or twice that of the defaults.
bench_times bench_measure_peer(const bench_library *peer, bench_workload *workload,
                               unsigned columns, bool search);

#endif
