// The measures of the service benchmark, and the transforms that they share. Anything that goes
// wrong ends the program.
#ifndef NUFFT_BENCH_SERVICE_H
#define NUFFT_BENCH_SERVICE_H

#include "tests/bench/cases.h"
#include "tests/support/problem.h"

#include <nufft.h>

typedef struct bench {
  const char *cases, *device;
  double seconds; // of each measure that runs by the clock
  nufft_opts opts;
} bench;

_Noreturn void bench_fail(const char *what, const char *cause);

// The named case, or a smaller one of its kind on the CPU.
test_problem workload_create(const bench *bench, const char *name);

// The same with its arrays in memory from nufft_alloc. Free it with workload_destroy_shared.
test_problem workload_share(const test_problem *problem);
void workload_destroy_shared(test_problem *problem);

// Runs a one-shot, and returns its seconds.
double workload_run(const test_problem *problem, const nufft_opts *opts);

// Compares one output of the last run with the direct sum.
void workload_check(const test_problem *problem);

// The median of that many runs, after one to warm up.
double workload_time(const test_problem *problem, const nufft_opts *opts, int runs);

// Sorts the values.
double quantile(double *values, int count, double fraction);

// Each prints its rows.
void measure_first_result(const bench *bench);
void measure_throughput(const bench *bench);
void measure_interference(const bench *bench);
void measure_network(const bench *bench);

// The program runs itself with this argument, as the new process whose first result is timed.
#define FIRST_RESULT_ARGUMENT "first-result"
void run_first_result(const bench *bench);

#endif
