// nufft_fit_costs: measures a card, and prints its table for core/cuda/nufft/cost_table.c.
// README.md, one folder up, explains the method.
#include "core/engine/context.h"
#include "tests/bench/costs/fit.h"
#include "tests/bench/costs/table.h"
#include "tests/support/gpu.h"
#include "tests/support/testing.h"

#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2, FEWEST_SAMPLES = 200, MOST_SAMPLES = 1000000, USUAL_SAMPLES = 2000 };

// The root mean square of the misses of one kind, as a factor.
static double typical_miss(const cuda_device *device, cost_table table, const sample *samples,
                           int count, sample_kind kind) {
  trial_table = table;
  double sum = 0, found = 0;
  for (int i = 0; i < count; i++) {
    if (samples[i].kind != kind) continue;
    sum += pow(fit_miss(device, &samples[i]), 2);
    found++;
  }
  return exp(sqrt(sum / found));
}

static bool measure_and_fit(nufft_core_engine *engine, int count) {
  static const char *const names[SAMPLE_KINDS] = {"spread", "interpolate", "FFT",
                                                  "ragged", "sort",        "direct sum"};
  const cuda_device *device = engine->device;
  cost_table present = trial_table = (cost_table){*present_costs_of(device)};
  sample *samples = test_allocate(count, sizeof *samples);
  samples_measure(engine, samples, count);
  int held_out = count / 4;
  fit_table(device, samples + held_out, count - held_out);
  cost_table fitted = trial_table;
  printf("// Fitted to %d times on %s. On %d others, predictions\n// are typically off by these "
         "factors:\n//\n"
         "//   stage         this table   the one before\n",
         count - held_out, engine->info.description, held_out);
  for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
    printf("//   %-13s %-12.2f %.2f\n", names[kind],
           typical_miss(device, fitted, samples, held_out, kind),
           typical_miss(device, present, samples, held_out, kind));
  free(samples);
  if (table_print(&fitted)) return true;
  fputs("the list in tests/bench/costs/table.c lacks a field of cuda_costs\n", stderr);
  return false;
}

int main(int count, char **arguments) {
  char *rest = "";
  long samples = count > 1 ? strtol(arguments[1], &rest, 10) : USUAL_SAMPLES;
  if (count > 2 || *rest || samples < FEWEST_SAMPLES || samples > MOST_SAMPLES) {
    fprintf(stderr, "usage: nufft_fit_costs [SAMPLES]   from %d to %d; the default is %d\n",
            FEWEST_SAMPLES, MOST_SAMPLES, USUAL_SAMPLES);
    return EXIT_USAGE;
  }
  if (!test_gpu_select("cuda:0")) return TEST_SKIPPED;
  nufft_core_engine *engine = NULL;
  if (nufft_core_engine_create("cuda:0", NULL, &engine)) {
    fprintf(stderr, "%s\n", nufft_core_last_error());
    return EXIT_FAILURE;
  }
  bool printed = measure_and_fit(engine, (int)samples);
  nufft_core_engine_destroy(engine);
  return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}
