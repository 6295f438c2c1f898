// nufft_bench's command line. The options borrow its strings.
#ifndef NUFFT_BENCH_OPTIONS_H
#define NUFFT_BENCH_OPTIONS_H

#include "tests/bench/measure.h"

// The parts of a run. The first are the columns' own bits.
enum {
  BENCH_PART_COLUMNS = (1 << BENCH_COLUMNS) - 1,
  BENCH_PART_SEARCH = 1 << BENCH_COLUMNS,
  BENCH_PART_FLOOR = BENCH_PART_SEARCH << 1,
  BENCH_PART_MEMORY = BENCH_PART_SEARCH << 2,
  BENCH_PART_CUFFT = BENCH_PART_SEARCH << 3,
  BENCH_PART_PEER = BENCH_PART_SEARCH << 4,
  BENCH_PART_PLAN = BENCH_PART_SEARCH << 5,
  BENCH_PART_SCALING = BENCH_PART_SEARCH << 6,
};

typedef struct bench_options {
  const char *cases, *peer, *filter, *csv; // the last three may be NULL
  unsigned parts;
  uint64_t seed;
  bool help;
} bench_options;

// Prints the usage, for --help or on a mistake, and then returns false.
bool bench_options_parse(bench_options *options, int argc, char **argv);

#endif
