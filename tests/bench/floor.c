#include "tests/bench/floor.h"

#include "tests/bench/kernels.h"
#include "tests/bench/timer.h"
#include "tests/support/gpu.h"
#include "tests/support/gpu_cuda.h"

#include <cufft.h>
#include <math.h>
#include <stdio.h>

// Several copies make a run, so that its launch and synchronise count for nothing.
enum { COPY_BYTES = 512 << 20, COPIES = 8, LAUNCHES = 4, ROUNDS = 3 };

// The first round warms up, and a floor is the best that the card can do.
static double best_median(bool (*run)(void *), void *context) {
  double best = NAN;
  for (int round = 0; round < ROUNDS; round++)
    best = fmin(best, bench_median((bench_trial){.context = context, .run = run}, INFINITY));
  return best;
}

static bool run_copies(void *context) {
  char *halves = context;
  for (int i = 0; i < COPIES; i++)
    TEST_CUDA(
        cudaMemcpyAsync(halves + COPY_BYTES, halves, COPY_BYTES, cudaMemcpyDeviceToDevice, NULL));
  return true;
}

static bool run_launches(void *context) {
  (void)context;
  for (int i = 0; i < LAUNCHES; i++) bench_launch_nothing();
  return true;
}

bench_card bench_measure_card(void) {
  struct cudaDeviceProp properties;
  TEST_CUDA(cudaGetDeviceProperties(&properties, 0));
  bench_card card = {.cache_bytes = properties.l2CacheSize};
  snprintf(card.name, sizeof card.name, "%s", properties.name);
  void *halves = test_gpu_allocate(2 * (int64_t)COPY_BYTES);
  card.bytes_per_second = 2e3 * COPIES * COPY_BYTES / best_median(run_copies, halves);
  test_gpu_free(halves);
  card.launch_milliseconds = best_median(run_launches, NULL);
  TEST_CUDA(cudaGetLastError());
  return card;
}

typedef struct bare_fft {
  cufftHandle plan;
  void *grids;
  bool single;
  int64_t calls;
} bare_fft;

static bool run_fft(void *context) {
  const bare_fft *fft = context;
  for (int64_t call = 0; call < fft->calls; call++)
    if (fft->single ? cufftExecC2C(fft->plan, fft->grids, fft->grids, CUFFT_INVERSE)
                    : cufftExecZ2Z(fft->plan, fft->grids, fft->grids, CUFFT_INVERSE))
      return false;
  return true;
}

// In place, in batches that stay in the cache where a grid is small enough. Vectors left over from
// equal batches are left out, which can only lower the floor.
static double time_cufft(const bench_card *card, const bench_case *shape, const int64_t grid[3],
                         int64_t grid_bytes) {
  int64_t largest_batch =
      card->cache_bytes / 2 > grid_bytes ? card->cache_bytes / 2 / grid_bytes : 1;
  bare_fft fft = {.single = shape->single, .calls = (shape->vectors - 1) / largest_batch + 1};
  int64_t batch = shape->vectors / fft.calls;
  long long sizes[3];
  for (int axis = 0; axis < shape->dim; axis++) sizes[shape->dim - 1 - axis] = grid[axis];

  double milliseconds = NAN;
  size_t scratch_bytes = 0;
  if (!cufftCreate(&fft.plan)) {
    if (!cufftMakePlanMany64(fft.plan, shape->dim, sizes, NULL, 1, 0, NULL, 1, 0,
                             shape->single ? CUFFT_C2C : CUFFT_Z2Z, batch, &scratch_bytes) &&
        !cudaMalloc(&fft.grids, (size_t)(batch * grid_bytes))) {
      TEST_CUDA(cudaMemset(fft.grids, 0, (size_t)(batch * grid_bytes)));
      milliseconds = best_median(run_fft, &fft);
      test_gpu_free(fft.grids);
    }
    cufftDestroy(fft.plan);
  }
  if (isnan(milliseconds)) {
    fprintf(stderr, "%s: cuFFT could not run on the grid, so the floor omits it\n", shape->name);
    cudaGetLastError();
  }
  return milliseconds;
}

bench_floor bench_no_floor(void) { return (bench_floor){.milliseconds = {NAN, NAN, NAN}}; }

bench_floor bench_find_floor(const bench_card *card, const bench_case *shape, const int64_t grid[3],
                             bool with_cufft) {
  int64_t real_bytes = bench_case_real_bytes(shape);
  int64_t grid_bytes = 2 * real_bytes * grid[0] * grid[1] * grid[2];
  int64_t coordinate_bytes = real_bytes * shape->dim * shape->points * (shape->type == 3 ? 2 : 1);
  int64_t value_bytes = 2 * real_bytes * (shape->points + bench_case_f_length(shape));
  double bytes = (double)coordinate_bytes + shape->vectors * (double)(value_bytes + 2 * grid_bytes);

  bench_floor found = bench_no_floor();
  found.milliseconds[BENCH_FLOOR_BYTES] = 1e3 * bytes / card->bytes_per_second;
  found.milliseconds[BENCH_FLOOR_LAUNCH] = card->launch_milliseconds;
  if (with_cufft) found.milliseconds[BENCH_FLOOR_CUFFT] = time_cufft(card, shape, grid, grid_bytes);
  for (bench_floor_kind kind = 0; kind < BENCH_FLOOR_KINDS; kind++)
    if (found.milliseconds[kind] > found.milliseconds[found.highest]) found.highest = kind;
  return found;
}
