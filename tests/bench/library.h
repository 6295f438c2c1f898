// A library with cuFINUFFT's C interface, ours or the peer, called for a case of either precision.
// A library stays loaded for good. A plan belongs to one thread, and borrows its arrays.
#ifndef NUFFT_BENCH_LIBRARY_H
#define NUFFT_BENCH_LIBRARY_H

#include "client/compat/cufinufft.h"
#include "tests/bench/kernels.h"

typedef struct bench_library {
  const char *label;
  void (*default_opts)(cufinufft_opts *);
  int (*makeplan)(int, int, const int64_t *, int, int, double, void **, const cufinufft_opts *);
  int (*makeplan_single)(int, int, const int64_t *, int, int, float, void **,
                         const cufinufft_opts *);
  // For double precision, then single.
  int (*setpts[2])(void *, int64_t, const void *, const void *, const void *, dropin_target_count,
                   const void *, const void *, const void *);
  int (*execute[2])(void *, void *, void *);
  int (*destroy[2])(void *);
  int (*clear_error)(void); // of the CUDA runtime that it links; NULL if that is hidden
} bench_library;

// Prints why not, if it returns false.
bool bench_library_open(bench_library *library, const char *label, const char *path);

// cuFINUFFT's gpu_method and upsampfac. {0} leaves every option at its default.
typedef struct bench_setting {
  int method;
  double oversampling;
} bench_setting;

// Set the first three fields.
typedef struct bench_plan {
  const bench_library *library;
  const bench_arrays *arrays;
  bench_setting setting;
  void *handle;
} bench_plan;

// Each is one call of the library, and true if that succeeded.
bool bench_plan_make(bench_plan *plan);
bool bench_plan_set_points(const bench_plan *plan);
bool bench_plan_execute(const bench_plan *plan);
bool bench_plan_destroy(bench_plan *plan); // accepts a plan that was never made

#endif
