// A library with FINUFFT's plan interface, found at run time, and the timing of it. libnufft's
// plans take the same arguments, so both sides of a comparison run this one code. For one thread.
#ifndef NUFFT_BENCH_CPU_LIBRARY_H
#define NUFFT_BENCH_CPU_LIBRARY_H

#include "tests/support/problem.h"

typedef struct library {
  void *handle;       // from dlopen, or RTLD_DEFAULT
  const char *prefix; // "finufft" or "nufft"
} library;

// The least seconds seen. Start from infinity.
typedef struct timing {
  double execute;  // on a plan that has run before
  double one_shot; // make a plan, set its points, execute it and destroy it
} timing;

// Runs the problem with default options for at least `seconds`, and leaves its output there. If a
// function is missing or fails, prints which and returns false.
bool library_time(const library *side, const test_problem *problem, double seconds, timing *best);

#endif
