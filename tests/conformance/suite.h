// The conformance suite's configuration and its list of tests. A test reports each failing case
// through `expect` and goes on, so that one run shows them all. Any thread may call `expect`.
#ifndef NUFFT_CONFORMANCE_SUITE_H
#define NUFFT_CONFORMANCE_SUITE_H

#include "tests/support/calls.h"
#include "tests/support/testing.h"

// Fixed before the first test.
typedef struct suite_configuration {
  bool gpu;
  bool thorough;    // the larger cases and finer tolerance steps that a GPU has time for
  bool real;        // types 1 and 2 take real data
  int placement;    // of the arrays
  nufft_opts opts;  // names the server
  pid_t daemon;     // 0 when embedded
  uint64_t seed;    // moves every test's random numbers
  int random_cases; // for random_shapes
} suite_configuration;
extern suite_configuration suite;

typedef enum suite_group {
  SUITE_STANDARD,
  SUITE_SMALL, // also runs under --small
  SUITE_LARGE, // needs many GiB
} suite_group;

typedef struct suite_test {
  const char *name;
  void (*run)(void);
  suite_group group;
} suite_test;

#define SUITE_TEST(function, group)                                                                \
  { #function, function, SUITE_##group }

// One list for each file, ending with {0}.
extern const suite_test sweep_tests[], regime_tests[], call_tests[], hard_point_tests[],
    hard_value_tests[], hard_scale_tests[], hard_size_tests[], ragged_tests[], hard_use_tests[],
    half_spectrum_tests[], measurement_tests[];

// Unless `holds`, prints the message and fails the current test. Returns `holds`.
bool expect(bool holds, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Fails the current test, for a case that has been printed already.
void suite_fail(void);

// Ends the current test as skipped. For the main thread only.
void suite_skip(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
