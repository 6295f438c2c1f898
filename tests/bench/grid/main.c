// usage: nufft_grid_bench [WORD]
// Times the transforms on regular grids on cuda:0, through an engine's plan and through libnufft,
// each beside its baseline. With a word, it runs only the cases whose names hold it.
#include "tests/bench/grid/baseline.h"
#include "tests/bench/timer.h"
#include "tests/support/gpu.h"
#include "tests/support/random.h"
#include "tests/support/testing.h"

#include <nufft.h>
#include <nufft_core.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH_BYTES = 256 << 20, ARRAY_BYTES = 448 << 20, CALLS = 4 };

typedef struct bench {
  const char *wanted;
  bool in_place; // in the output array, which the baseline's copy has filled
  nufft_core_engine *engine;
  bench_arrays arrays;
  // Of the current case.
  nufft_grid_spec spec;
  nufft_core_plan *plan;
  baseline baseline;
  bool (*call)(const struct bench *bench);
} bench;

static bool call_baseline(const bench *bench) { return baseline_run(&bench->baseline); }

static void *input_of(const bench *bench) {
  return bench->in_place ? bench->arrays.output : bench->arrays.input;
}

static bool call_engine(const bench *bench) {
  return !nufft_core_plan_transform(bench->plan, input_of(bench), bench->arrays.output);
}

static bool call_library(const bench *bench) {
  return !nufft_grid(&bench->spec, input_of(bench), bench->arrays.output, NULL);
}

static bool call_repeatedly(void *context) {
  const bench *bench = context;
  for (int i = 0; i < CALLS; i++)
    if (!bench->call(bench)) return false;
  return true;
}

static double milliseconds(bench *bench, bool (*call)(const struct bench *)) {
  bench->call = call;
  if (!call(bench)) return NAN;
  return bench_median((bench_trial){.context = bench, .run = call_repeatedly}, INFINITY) / CALLS;
}

// The least batch that fills BATCH_BYTES.
static int64_t choose_batch(const nufft_grid_spec *spec) {
  static const int64_t type_bytes[] = {8, 4, 2, 2, 4, 8};
  int64_t bytes = type_bytes[spec->type] * (spec->transform == NUFFT_FFT ? 2 : 1);
  for (int axis = 0; axis < spec->dim; axis++) bytes *= spec->shape[axis];
  return spec->components ? 1 : (BATCH_BYTES - 1) / bytes + 1;
}

static void measure(bench *bench, nufft_grid_spec spec) {
  static const char *const transforms[] = {"fft",  "rfft", "fwht", "butterfly",
                                           "zeta", "zeta", "ntt"};
  static const char *const types[] = {"float64",  "float32", "float16",
                                      "bfloat16", "uint32",  "uint64"};
  char name[128];
  int used = snprintf(name, sizeof name, "%s %s%s%s%s%s%s", transforms[spec.transform],
                      types[spec.type], spec.inverse ? " inverse" : "",
                      spec.normalize ? " 1/N" : "", spec.bit_reversed ? " reversed" : "",
                      spec.components ? " field" : "", bench->in_place ? " in place" : "");
  spec.dim = 1 + (spec.shape[1] > 0) + (spec.shape[2] > 0);
  for (int axis = 0; axis < spec.dim; axis++)
    used +=
        snprintf(name + used, sizeof name - used, "%c%d", axis ? 'x' : ' ', (int)spec.shape[axis]);
  if (!strstr(name, bench->wanted)) return;

  spec.size = sizeof spec;
  spec.batch = choose_batch(&spec);
  bench->spec = spec;
  if (nufft_core_plan_create_grid(bench->engine, &spec, bench->in_place ? NUFFT_CORE_IN_PLACE : 0,
                                  &bench->plan)) {
    printf("%-40s %s\n", name, nufft_core_last_error());
    return;
  }
  nufft_core_plan_data_size(bench->plan, &bench->arrays.input_bytes, &bench->arrays.output_bytes);
  bench->baseline = baseline_create(&bench->spec, &bench->arrays);
  double baseline = milliseconds(bench, call_baseline), engine = milliseconds(bench, call_engine);
  double library = milliseconds(bench, call_library);
  printf("%-40s %8.3f %8.3f %4.0f%% %8.3f %4.0f%%\n", name, baseline, engine,
         100 * baseline / engine, library, 100 * baseline / library);
  fflush(stdout);
  baseline_destroy(&bench->baseline);
  nufft_core_plan_destroy(bench->plan);
}

static void measure_butterflies(bench *bench, int transform, int type) {
  static const int bits[] = {4, 10, 12, 13, 14, 15, 18, 20, 22, 23, 24};
  static const double rotation[4] = {0.6, 0.8, -0.8, 0.6};
  nufft_grid_spec spec = {.transform = transform, .type = type};
  if (transform == NUFFT_BUTTERFLY) spec.matrices = rotation, spec.matrix_count = 1;
  for (int i = 0; i < TEST_COUNT(bits); i++) {
    spec.shape[0] = 1 << bits[i];
    measure(bench, spec);
  }
}

static void measure_ntts(bench *bench, int type) {
  static const int bits[] = {4, 8, 10, 12, 14, 16, 18, 20, 22};
  for (int way = 0; way < 4; way++)
    for (int i = 0; i < TEST_COUNT(bits); i++) {
      bench->in_place = way == 3;
      measure(bench, (nufft_grid_spec){.transform = NUFFT_NTT,
                                       .type = type,
                                       .inverse = way == 1,
                                       .bit_reversed = way == 2,
                                       .shape = {1 << bits[i]},
                                       .modulus = type == NUFFT_UINT64 && bits[i] > 18
                                                      ? 4179340454199820289
                                                      : 0});
    }
  bench->in_place = false;
}

static void measure_ffts(bench *bench, int transform, int type) {
  static const int64_t shapes[][3] = {{1024},          {1 << 20}, {512, 512},
                                      {256, 256, 256}, {1000},    {135, 125}};
  int count = type <= NUFFT_FLOAT32 ? TEST_COUNT(shapes) : 4;
  for (int inverse = 0; inverse < 2; inverse++) {
    nufft_grid_spec spec = {.transform = transform,
                            .type = type,
                            .inverse = inverse,
                            .normalize = inverse && transform == NUFFT_FFT};
    for (int i = 0; i < count; i++) {
      memcpy(spec.shape, shapes[i], sizeof spec.shape);
      measure(bench, spec);
    }
    if (type > NUFFT_FLOAT32) continue;
    int64_t length = (type == NUFFT_FLOAT32 ? 2 : 1) * (transform == NUFFT_RFFT ? 2 : 1);
    // The columns of a matrix, and a field of three components.
    spec.components = 16384;
    memcpy(spec.shape, (int64_t[3]){1024 * length}, sizeof spec.shape);
    measure(bench, spec);
    spec.components = 3;
    spec.shape[0] = 128 * length;
    spec.shape[1] = spec.shape[2] = 256;
    measure(bench, spec);
  }
}

// Random bits, with enough cleared to be finite in every type and below every modulus.
static void *draw_input(void) {
  enum { PART_BYTES = 16 << 20 };
  test_random random = {1};
  uint64_t *words = test_allocate(PART_BYTES, 1);
  for (int i = 0; i < PART_BYTES / 8; i++)
    words[i] = test_random_bits(&random) & 0x0bff33ff33ff33ff;
  char *input = test_gpu_allocate(ARRAY_BYTES);
  for (int offset = 0; offset < ARRAY_BYTES; offset += PART_BYTES)
    test_gpu_copy(input + offset, words, PART_BYTES);
  free(words);
  return input;
}

int main(int count, char **arguments) {
  bench bench = {.wanted = count > 1 ? arguments[1] : ""};
  if (!test_gpu_select("cuda:0")) return TEST_SKIPPED;
  if (nufft_core_engine_create("cuda:0", NULL, &bench.engine)) {
    puts(nufft_core_last_error());
    return 1;
  }
  bench.arrays = (bench_arrays){.input = draw_input(),
                                .output = test_gpu_allocate(ARRAY_BYTES),
                                .spare = test_gpu_allocate(ARRAY_BYTES)};
  printf("%-40s %8s %14s %14s\n", "ms, and speed against the baseline", "baseline", "engine",
         "libnufft");
  for (int transform = NUFFT_FWHT; transform <= NUFFT_BUTTERFLY; transform++)
    for (int type = NUFFT_FLOAT64; type <= NUFFT_BFLOAT16; type++)
      measure_butterflies(&bench, transform, type);
  measure_butterflies(&bench, NUFFT_ZETA_SUBSET, NUFFT_UINT32);
  measure_ntts(&bench, NUFFT_UINT32);
  measure_ntts(&bench, NUFFT_UINT64);
  for (int type = NUFFT_FLOAT64; type <= NUFFT_BFLOAT16; type++)
    measure_ffts(&bench, NUFFT_FFT, type);
  measure_ffts(&bench, NUFFT_RFFT, NUFFT_FLOAT64);
  measure_ffts(&bench, NUFFT_RFFT, NUFFT_FLOAT32);
  nufft_core_engine_destroy(bench.engine);
  return 0;
}
