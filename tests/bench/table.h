// The results, as a table on standard output and optionally as CSV. Each row is flushed as it
// comes, so a run that is cut short keeps what it had. A table belongs to one thread.
#ifndef NUFFT_BENCH_TABLE_H
#define NUFFT_BENCH_TABLE_H

#include "tests/bench/floor.h"
#include "tests/bench/footprint.h"
#include "tests/bench/options.h"

#include <stdio.h>

typedef enum bench_verdict {
  BENCH_OK,
  BENCH_TOO_LARGE, // the case's own arrays do not fit on the card
  BENCH_INACCURATE,
  BENCH_FAILED,
} bench_verdict;

typedef struct bench_row {
  bench_case shape;
  bench_verdict verdict;
  bench_times ours, peer;
  bench_footprint footprint;
  double peer_peak_bytes;
  bench_floor floor;
} bench_row;

// Set the first three fields, which it borrows, and zero the rest.
typedef struct bench_table {
  const bench_options *options;
  const bench_card *card;
  FILE *csv; // may be NULL
  int rows, faults;
  struct {
    int count;
    double log_sum, lowest;
    bench_case lowest_case;
  } ratios[BENCH_COLUMNS];
} bench_table;

void bench_table_add(bench_table *table, const bench_row *row);
void bench_table_summarise(const bench_table *table);

#endif
