// What a case takes in device memory, beyond the caller's arrays, and the plan that we choose for
// it. The arrays must hold points. For one thread.
#ifndef NUFFT_BENCH_FOOTPRINT_H
#define NUFFT_BENCH_FOOTPRINT_H

#include "tests/bench/library.h"

#include <nufft_core.h>

typedef struct bench_footprint {
  nufft_core_report report;
  double peak_bytes, workspace_bytes;
  double bytes_per_point; // the peak without the workspace, over the points and any targets
} bench_footprint;

// An empty report, and NaN for each figure.
bench_footprint bench_no_footprint(void);

// By the accounts of a new engine. If that fails, prints why and returns no footprint.
bench_footprint bench_our_footprint(const bench_arrays *arrays);

// The peak bytes of one transform with a plan that is not yet made; NaN if a call fails.
double bench_peer_peak(bench_plan plan);

#endif
