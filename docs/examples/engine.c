/* Evaluates a 2D Fourier series along a spiral with the engine, in a workspace of our own.
 * On "cuda:0" the calls are the same, and every array would come from cudaMalloc.
 *
 *   cc engine.c $(pkg-config --cflags --libs nufft-core) -lm
 */
#include <nufft_core.h>

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { POINTS = 10000, MODES = 64, ALIGNMENT = 256 };

static double x[POINTS], y[POINTS];
static _Alignas(16) double complex values[POINTS], series[MODES][MODES]; /* series[ky][kx] */

static int evaluate(nufft_core_plan *plan, void **workspace) {
  int64_t bytes = 0;
  nufft_core_report report = {.size = sizeof report};
  if (nufft_core_plan_set_points(plan, POINTS, x, y, NULL, 0, NULL, NULL, NULL) ||
      nufft_core_plan_report(plan, &report) || nufft_core_plan_workspace_size(plan, &bytes))
    return 1;
  printf("%s\ngrid %lld x %lld, kernel width %d, workspace %lld bytes\n", report.method,
         (long long)report.grid[0], (long long)report.grid[1], report.width, (long long)bytes);
  *workspace = aligned_alloc(ALIGNMENT, (bytes / ALIGNMENT + 1) * ALIGNMENT);
  return nufft_core_plan_set_workspace(plan, *workspace, bytes) ||
         nufft_core_plan_execute(plan, values, series);
}

int main(void) {
  for (int j = 0; j < POINTS; j++) {
    x[j] = 3.0 * j / POINTS * cos(0.01 * j);
    y[j] = 3.0 * j / POINTS * sin(0.01 * j);
  }
  series[MODES / 2 - 3][MODES / 2 + 5] = 1; /* exp(i(5x - 3y)) */

  const nufft_core_spec spec = {.size = sizeof spec,
                                .type = 2,
                                .dim = 2,
                                .sign = 1,
                                .caller_workspace = 1,
                                .modes = {MODES, MODES},
                                .vectors = 1,
                                .tol = 1e-9};
  nufft_core_engine *engine = NULL;
  nufft_core_plan *plan = NULL;
  void *workspace = NULL;
  int failed = nufft_core_engine_create("cpu", NULL, &engine) ||
               nufft_core_plan_create(engine, &spec, &plan) || evaluate(plan, &workspace);
  if (failed) fprintf(stderr, "%s\n", nufft_core_last_error());
  nufft_core_plan_destroy(plan);
  nufft_core_engine_destroy(engine);
  free(workspace);
  if (failed) return 1;

  double power = 0;
  for (int j = 0; j < POINTS; j++)
    power += pow(cabs(values[j] - cexp(I * (5 * x[j] - 3 * y[j]))), 2);
  double error = sqrt(power / POINTS);
  printf("error %.1e\n", error);
  return error <= 10 * spec.tol ? 0 : 1;
}
