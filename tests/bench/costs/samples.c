#include "tests/bench/costs/samples.h"

#include "core/cuda/nufft/cost_table.h"
#include "core/engine/context.h"
#include "tests/bench/kernels.h"
#include "tests/support/gpu.h"
#include "tests/support/gpu_cuda.h"
#include "tests/support/random.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_POINTS = 1 << 24, MOST_CELLS = 1 << 25, MOST_SETS = 2048, REPEATS = 4 };

// What every sample works on. Each stack of grids or values fits any of the arrays.
typedef struct bench {
  const nufft_stages *stages;
  backend_call call;
  error_record error;
  test_random random;
  bench_arrays drawn[2]; // coordinates and input, by `single`
  void *output, *scratch;
  int64_t *offsets;
  nufft_kernel kernel; // flat: its shape does not bear on speed
  cudaEvent_t start, end;
} bench;

// One stage, with what it needs.
typedef struct trial {
  const sample *sample;
  bool forwards; // from the points, or from the grid to its modes
  void *prepared;
  stage_arguments arguments;
  points_layout layout;
  ragged_work ragged;
} trial;

static void require(const bench *bench, int status) {
  if (!status) return;
  fprintf(stderr, "the engine failed: %s\n", bench->error.message);
  exit(EXIT_FAILURE);
}

static int allocate(const backend_call *call, int64_t bytes, void **memory) {
  *memory = NULL;
  return bytes ? call->engine->backend->allocate(call, bytes, memory) : NUFFT_OK;
}

static void release(const backend_call *call, void *memory, int64_t bytes) {
  if (memory) call->engine->backend->release(call, memory, bytes);
}

// ---- Shapes ----

static bool one_in(bench *bench, int chances) {
  return test_random_integer(&bench->random, 1, chances) == 1;
}

static int64_t draw_size(bench *bench, double low, double high) {
  return (int64_t)exp(test_random_real(&bench->random, log(low), log(high)));
}

// An even length with no factor above 5, at most `length` and at least 64.
static int64_t fft_length(double length) {
  double unit = ldexp(1, ilogb(fmax(length, 64)) - 3), rung = length / unit;
  return (int64_t)unit * (rung >= 15 ? 15 : rung >= 12 ? 12 : rung >= 10 ? 10 : rung >= 9 ? 9 : 8);
}

static void draw_cells(bench *bench, int dim, double most, int64_t cells[3]) {
  double side = pow((double)draw_size(bench, most / 2048, most), 1.0 / dim);
  for (int axis = 0; axis < 3; axis++) cells[axis] = axis < dim ? fft_length(side) : 1;
}

static points_shape draw_points(bench *bench, bool interpolating, double most_cells) {
  points_shape shape = {.dim = (int)test_random_integer(&bench->random, 1, 3),
                        .single = one_in(bench, 2),
                        .real = one_in(bench, 5),
                        .interpolating = interpolating,
                        .count = draw_size(bench, 1 << 17, MOST_POINTS),
                        .vectors = 1,
                        .filled = 1};
  shape.width =
      (int)test_random_integer(&bench->random, KERNEL_MIN_WIDTH,
                               shape.single ? KERNEL_MAX_WIDTH_SINGLE : KERNEL_MAX_WIDTH_REAL);
  shape.max_additions = shape.single && one_in(bench, 8) ? 40 : INFINITY;
  draw_cells(bench, shape.dim, most_cells, shape.cells);
  return shape;
}

static void draw_fft(bench *bench, sample *own) {
  spectrum_shape *shape = &own->spectrum;
  *shape = (spectrum_shape){.dim = (int)test_random_integer(&bench->random, 1, 3),
                            .single = one_in(bench, 2)};
  draw_cells(bench, shape->dim, MOST_CELLS, shape->cells);
  // Axes this long take the cuFFT fallback. Few lengths keep cuFFT's compiling short.
  if (shape->dim == 2 && one_in(bench, 4)) {
    shape->cells[0] = 64 << test_random_integer(&bench->random, 0, 4);
    shape->cells[1] = 16384;
  }
  double oversampling = test_random_real(&bench->random, 1.2, 2.5);
  for (int axis = 0; axis < 3; axis++)
    shape->modes[axis] = (int64_t)ceil((double)shape->cells[axis] / oversampling);
}

static void draw_ragged(bench *bench, sample *own) {
  ragged_shape *shape = &own->ragged;
  points_shape *points = &shape->points;
  do *points = draw_points(bench, one_in(bench, 3), 1 << 19);
  while (points->dim > 1 && !one_in(bench, 4));
  int64_t room = MOST_CELLS / stage_volume(points->cells);
  points->vectors = draw_size(bench, 16, fmin((double)room, MOST_SETS));
  shape->largest = draw_size(bench, 20, points->dim == 3 ? 100 : 4000);
  shape->carried = one_in(bench, 3);
  points->count = points->vectors * shape->largest;
}

static void draw_direct_sum(bench *bench, sample *own) {
  direct_sum_shape *shape = &own->direct_sum;
  *shape = (direct_sum_shape){.dim = (int)test_random_integer(&bench->random, 1, 3),
                              .single = one_in(bench, 2)};
  double modes = (double)draw_size(bench, 30, 30000);
  for (int axis = 0; axis < 3; axis++)
    shape->modes[axis] = axis < shape->dim ? (int64_t)pow(modes, 1.0 / shape->dim) : 1;
  shape->frequencies.count = stage_volume(shape->modes);
  shape->points.count = draw_size(bench, 30, 10000);
  for (int axis = 0; axis < shape->dim; axis++)
    shape->points.axes[axis] = bench->drawn[shape->single].points[axis];
}

// ---- Timing ----

static points_layout lay_out(bench *bench, points_shape shape) {
  bench->kernel.width = shape.width;
  points_layout layout = {.shape = shape, .kernel = &bench->kernel};
  for (int axis = 0; axis < 3; axis++) {
    double cells = (double)stage_unpacked_cells(&shape, axis);
    layout.axes[axis] = (fold_axis){{0, fold_turns_per_radian(cells)}, INFINITY, cells, 1 / cells};
  }
  return layout;
}

static int create_points(bench *bench, trial *trial) {
  const void *const *coordinates =
      (const void *const *)bench->drawn[trial->layout.shape.single].points;
  return bench->stages->points_create(&bench->call, &trial->layout, coordinates, &trial->prepared,
                                      &(points_fault){0});
}

static int run(bench *bench, trial *trial) {
  const nufft_stages *stages = bench->stages;
  const backend_call *call = &bench->call;
  const sample *own = trial->sample;
  if (own->kind == SAMPLE_SPREAD) return stages->spread(call, trial->prepared, &trial->arguments);
  if (own->kind == SAMPLE_INTERPOLATE)
    return stages->interpolate(call, trial->prepared, &trial->arguments);
  if (own->kind == SAMPLE_FFT)
    return (trial->forwards ? stages->analyse : stages->synthesise)(call, trial->prepared,
                                                                    &trial->arguments);
  if (own->kind == SAMPLE_RAGGED) return stages->ragged->run(call, &trial->ragged, trial->forwards);
  if (own->kind == SAMPLE_DIRECT_SUM) {
    direct_sum_arguments arguments = {1, 1, .to_points = !trial->forwards,
                                      .input = bench->drawn[own->direct_sum.single].input,
                                      .output = bench->output};
    return stages->run_direct_sum(call, &own->direct_sum, &arguments);
  }
  int status = create_points(bench, trial);
  if (!status) stages->points_destroy(call, trial->prepared);
  return status;
}

// The mean of a few runs in a row, after a warm-up.
static double time_trial(bench *bench, trial *trial) {
  require(bench, run(bench, trial));
  TEST_CUDA(cudaEventRecord(bench->start, bench->call.stream));
  for (int i = 0; i < REPEATS; i++) require(bench, run(bench, trial));
  TEST_CUDA(cudaEventRecord(bench->end, bench->call.stream));
  TEST_CUDA(cudaEventSynchronize(bench->end));
  float milliseconds = 0;
  TEST_CUDA(cudaEventElapsedTime(&milliseconds, bench->start, bench->end));
  return 1e-3 * milliseconds / REPEATS;
}

static stage_arguments aim(const bench *bench, bool single, bool writes_grid) {
  void *input = bench->drawn[single].input;
  return (stage_arguments){.vectors = 1,
                           .sign = 1,
                           .grid = writes_grid ? bench->output : input,
                           .values = writes_grid ? input : bench->output,
                           .scratch = bench->scratch};
}

static void measure_points(bench *bench, sample *own) {
  own->points = draw_points(bench, own->kind == SAMPLE_INTERPOLATE, MOST_CELLS);
  if (own->kind == SAMPLE_SORT) own->points.count /= 64;
  trial trial = {own, .layout = lay_out(bench, own->points),
                 .arguments = aim(bench, own->points.single, own->kind == SAMPLE_SPREAD)};
  if (own->kind != SAMPLE_SORT) require(bench, create_points(bench, &trial));
  own->seconds = time_trial(bench, &trial);
  if (own->kind == SAMPLE_SORT) return;
  bench->stages->points_destroy(&bench->call, trial.prepared);
  tiling_choice choice;
  cuda_cheapest_tiling(bench->call.device, &own->points, &choice);
  own->pointwise = choice.pointwise;
}

static void measure_fft(bench *bench, sample *own) {
  draw_fft(bench, own);
  trial trial = {own, .forwards = one_in(bench, 2),
                 .arguments = aim(bench, own->spectrum.single, true)};
  // Analysis destroys its grid, so that is not the input.
  if (trial.forwards)
    trial.arguments.values = (char *)bench->output + MOST_CELLS * stage_complex_bytes(false);
  const nufft_stages *stages = bench->stages;
  int64_t bytes = 0;
  require(bench, stages->spectrum_create(&bench->call, &own->spectrum, &bench->kernel,
                                         &trial.prepared, &bytes));
  require(bench, stages->spectrum_prepare(&bench->call, trial.prepared, 1, &bytes));
  own->seconds = time_trial(bench, &trial);
  stages->spectrum_destroy(&bench->call, trial.prepared);
}

static void measure_ragged(bench *bench, sample *own) {
  draw_ragged(bench, own);
  const ragged_shape *shape = &own->ragged;
  const points_shape *points = &shape->points;
  bool spreading = !points->interpolating;
  own->pointwise = !spreading || !cuda_ragged_spreads_by_segments(bench->call.device, shape);
  int64_t offsets[MOST_SETS + 1];
  for (int64_t set = 0; set <= points->vectors; set++) offsets[set] = set * shape->largest;
  test_gpu_copy(bench->offsets, offsets, (points->vectors + 1) * (int64_t)sizeof *offsets);
  points_layout layout = lay_out(bench, *points);
  stage_arguments arrays = aim(bench, points->single, spreading);
  trial trial = {
      own, spreading,
      .ragged = {.shape = *shape,
                 .kernel = bench->kernel,
                 .values = arrays.values,
                 .offsets = bench->offsets,
                 .sets = points->vectors,
                 .end = points->count,
                 .grids = {arrays.grid, spreading && shape->carried ? bench->scratch : NULL}}};
  for (int axis = 0; axis < 3; axis++) {
    trial.ragged.axes[axis] = layout.axes[axis];
    trial.ragged.coordinates[axis] = bench->drawn[points->single].points[axis];
  }
  own->seconds = time_trial(bench, &trial);
}

static void draw_arrays(bench *bench, bool single) {
  bench_arrays *arrays = &bench->drawn[single];
  arrays->shape = (bench_case){.dim = 3,
                               .type = 1,
                               .single = single,
                               .modes = {1, 1, 1},
                               .points = MOST_POINTS,
                               .vectors = MOST_CELLS / MOST_POINTS};
  for (int axis = 0; axis < 3; axis++)
    arrays->points[axis] = test_gpu_allocate(MOST_POINTS * stage_complex_bytes(single) / 2);
  arrays->input = test_gpu_allocate(MOST_CELLS * stage_complex_bytes(single));
  bench_draw_points(arrays, 1);
  bench_draw_input(arrays, 2);
}

void samples_measure(nufft_core_engine *engine, sample *samples, int count) {
  // Spreading and interpolating have most of the constants.
  static const sample_kind kinds[] = {
      SAMPLE_SPREAD, SAMPLE_INTERPOLATE, SAMPLE_FFT,       SAMPLE_INTERPOLATE, SAMPLE_SPREAD,
      SAMPLE_RAGGED, SAMPLE_INTERPOLATE, SAMPLE_SPREAD,    SAMPLE_SORT,        SAMPLE_INTERPOLATE,
      SAMPLE_FFT,    SAMPLE_RAGGED,      SAMPLE_DIRECT_SUM};
  static bench bench;
  bench.stages = engine->backend->nufft;
  bench.call = (backend_call){.device = engine->device,
                              .error = &bench.error,
                              .allocate = allocate,
                              .release = release,
                              .engine = engine};
  bench.kernel.transform = (kernel_series){.band = 1, .terms = {1}};
  for (int pair = 0; pair < KERNEL_MAX_PAIRS; pair++) bench.kernel.even[pair][0] = 0.3;
  for (int single = 0; single < 2; single++) draw_arrays(&bench, single);
  bench.output = test_gpu_allocate(2 * stage_complex_bytes(false) * MOST_CELLS);
  bench.scratch = test_gpu_allocate(2 * stage_complex_bytes(false) * MOST_CELLS);
  bench.offsets = test_gpu_allocate((MOST_SETS + 1) * sizeof(int64_t));
  TEST_CUDA(cudaEventCreate(&bench.start));
  TEST_CUDA(cudaEventCreate(&bench.end));
  require(&bench, engine->backend->enter(&bench.call));
  for (int i = 0; i < count; i++) {
    sample *own = &samples[i];
    *own = (sample){.kind = kinds[i % (int)(sizeof kinds / sizeof *kinds)]};
    if (own->kind == SAMPLE_FFT) {
      measure_fft(&bench, own);
    } else if (own->kind == SAMPLE_RAGGED) {
      measure_ragged(&bench, own);
    } else if (own->kind == SAMPLE_DIRECT_SUM) {
      draw_direct_sum(&bench, own);
      own->seconds = time_trial(&bench, &(trial){own, .forwards = one_in(&bench, 2)});
    } else {
      measure_points(&bench, own);
    }
  }
  engine->backend->leave(&bench.call);
}

double sample_predict(const cuda_device *device, const sample *sample) {
  double launch = cuda_costs_of(device)->launch_seconds;
  tiling_choice choice;
  switch (sample->kind) {
  case SAMPLE_SPREAD:
  case SAMPLE_INTERPOLATE:
    return cuda_tiling_seconds(device, &sample->points, sample->pointwise, &choice) +
           (sample->kind == SAMPLE_SPREAD ? 2 : 1) * launch;
  case SAMPLE_FFT:
    return cuda_spectrum_cost(device, &sample->spectrum, 1);
  case SAMPLE_RAGGED:
    return launch + (sample->pointwise ? cuda_ragged_pointwise_seconds
                                       : cuda_ragged_segments_seconds)(device, &sample->ragged);
  case SAMPLE_SORT:
    return cuda_sorting_cost(device, &sample->points);
  default:
    return launch + cuda_direct_sum_seconds(device, &sample->direct_sum, 1);
  }
}
