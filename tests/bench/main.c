// nufft_bench: times our drop-in, and a cuFINUFFT if one is given, on the first visible GPU.
// README.md explains the method.
#include "tests/bench/table.h"
#include "tests/support/gpu.h"
#include "tests/support/gpu_cuda.h"
#include "tests/support/testing.h"

#include <math.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

typedef struct benchmark {
  bench_options options;
  bench_library ours, peer;
  bench_card card;
  bench_table table;
} benchmark;

static void run_ours(const benchmark *self, bench_workload *workload, bench_row *row) {
  unsigned parts = self->options.parts;
  if (parts & (BENCH_PART_FLOOR | BENCH_PART_MEMORY | BENCH_PART_PLAN))
    row->footprint = bench_our_footprint(&workload->arrays);
  row->ours = bench_measure_ours(&self->ours, workload, parts & BENCH_PART_COLUMNS);
  row->verdict = row->ours.error <= row->shape.tol ? BENCH_OK
                 : isfinite(row->ours.error)       ? BENCH_INACCURATE
                                                   : BENCH_FAILED;
  if (parts & BENCH_PART_FLOOR && row->footprint.report.width)
    row->floor = bench_find_floor(&self->card, &row->shape, row->footprint.report.grid,
                                  parts & BENCH_PART_CUFFT);
}

static void run_peer(const benchmark *self, bench_workload *workload, bench_row *row) {
  unsigned parts = self->options.parts;
  row->peer = bench_measure_peer(&self->peer, workload, parts & BENCH_PART_COLUMNS,
                                 parts & BENCH_PART_SEARCH);
  if (parts & BENCH_PART_MEMORY && isfinite(row->peer.error))
    row->peer_peak_bytes =
        bench_peer_peak((bench_plan){&self->peer, &workload->arrays, row->peer.setting, NULL});
}

static void run_case(benchmark *self, bench_case shape) {
  bench_row row = {.shape = shape,
                   .verdict = BENCH_TOO_LARGE,
                   .ours = bench_no_times(),
                   .peer = bench_no_times(),
                   .footprint = bench_no_footprint(),
                   .peer_peak_bytes = NAN,
                   .floor = bench_no_floor()};
  bench_workload workload;
  if (bench_workload_create(&workload, &shape, self->options.seed)) {
    run_ours(self, &workload, &row);
    if (self->options.peer) run_peer(self, &workload, &row);
    bench_workload_destroy(&workload);
  }
  bench_table_add(&self->table, &row);
}

static void run_scaling(benchmark *self, bench_case shape) {
  static const double counts[] = {1e6, 3e6, 1e7, 3e7, 1e8, 2e8};
  for (int i = 0; i < TEST_COUNT(counts); i++) {
    shape.points = (int64_t)counts[i];
    run_case(self, shape);
  }
}

static int run_cases(benchmark *self, bench_cases cases) {
  const bench_options *options = &self->options;
  if (!bench_library_open(&self->ours, "our library",
                          test_build_path("lib/nufft/2.6/libcufinufft.so").text) ||
      (options->peer && !bench_library_open(&self->peer, "the peer", options->peer)))
    return EXIT_USAGE;
  if (!test_gpu_select("cuda:0")) return TEST_SKIPPED;
  FILE *csv = options->csv ? fopen(options->csv, "w") : NULL;
  if (options->csv && !csv) {
    perror(options->csv);
    return EXIT_USAGE;
  }
  self->card = bench_measure_card();
  self->table = (bench_table){.options = options, .card = &self->card, .csv = csv};
  for (int i = 0; i < cases.count; i++)
    (options->parts & BENCH_PART_SCALING ? run_scaling : run_case)(self, cases.items[i]);
  bench_table_summarise(&self->table);
  if (csv && (ferror(csv) | fclose(csv))) {
    fprintf(stderr, "%s: could not be written in full\n", options->csv);
    return EXIT_FAILURE;
  }
  return self->table.faults ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
  benchmark self = {0};
  if (!bench_options_parse(&self.options, argc, argv))
    return self.options.help ? EXIT_SUCCESS : EXIT_USAGE;
  bench_cases cases = bench_cases_read(self.options.cases, self.options.filter);
  int status = cases.count ? run_cases(&self, cases) : EXIT_USAGE;
  free(cases.items);
  return status;
}
