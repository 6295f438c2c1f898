#include "tests/solver/fixture.h"

#include "tests/support/gpu.h"

#include <stdlib.h>

nufft_opts route;
bool gpu_arrays;

void *allocate(problem *p, int64_t bytes, bool on_gpu) {
  assert_true(p->block_count < TEST_COUNT(p->blocks));
  p->blocks[p->block_count].on_gpu = on_gpu;
  return p->blocks[p->block_count++].memory =
             on_gpu ? test_gpu_allocate(bytes) : test_allocate(bytes, 1);
}

void *draw(problem *p, int64_t reals, double low, double high) {
  double *values = allocate(p, 8 * reals, false);
  for (int64_t i = 0; i < reals; i++) values[i] = (float)test_random_real(&p->random, low, high);
  return values;
}

void *place(problem *p, const void *doubles, int64_t reals) {
  int64_t bytes = (p->single ? 4 : 8) * reals;
  float *host = allocate(p, bytes, false);
  if (!p->single) memcpy(host, doubles, bytes);
  for (int64_t i = 0; p->single && i < reals; i++) host[i] = (float)((const double *)doubles)[i];
  if (!gpu_arrays) return host;
  void *copy = allocate(p, bytes, true);
  test_gpu_copy(copy, host, bytes);
  return copy;
}

void *fetch(problem *p, void *placed, int64_t reals) {
  int64_t bytes = (p->single ? 4 : 8) * reals;
  void *host = gpu_arrays ? allocate(p, bytes, false) : placed;
  if (gpu_arrays) test_gpu_copy(host, placed, bytes);
  double *values = allocate(p, 8 * reals, false);
  for (int64_t i = 0; i < reals; i++)
    values[i] = p->single ? ((float *)host)[i] : ((double *)host)[i];
  return values;
}

void *blank(problem *p, int64_t reals) { return place(p, draw(p, reals, NAN, NAN), reals); }

double distance(const void *got, const void *exact, int64_t reals) {
  const double *a = got, *b = exact;
  double error = 0, norm = 0;
  for (int64_t i = 0; i < reals; i++) {
    error += (a[i] - b[i]) * (a[i] - b[i]);
    norm += b[i] * b[i];
  }
  return sqrt(error / norm);
}

void assert_within(const problem *p, const char *what, double error, double bound) {
  if (error <= bound) return;
  fail_msg("%s, %dD, %s, %d points: the error is %g, and the bound %g", what, p->a.dim,
           p->single ? "single" : "double", (int)p->a.points, error, bound);
}

void open_plan(problem *p, int type, const nufft_opts *given) {
  dense *a = &p->a;
  nufft_opts opts = *given;
  opts.modeord = a->modeord;
  if (!p->tol) p->tol = p->single ? 1e-5F : 1e-10;
  double reach = p->reach ? p->reach : 3;
  void *axes[3] = {0};
  for (int axis = 0; axis < a->dim; axis++) {
    a->axes[axis] = draw(p, a->points, -reach, reach);
    axes[axis] = place(p, a->axes[axis], a->points);
  }
  nufft_plan plan = NULL;
  nufftf_plan single = NULL;
  assert_ok(p->single ? nufftf_makeplan(type, a->dim, a->modes, a->sign, p->vectors, (float)p->tol,
                                        &single, &opts)
                      : nufft_makeplan(type, a->dim, a->modes, a->sign, p->vectors, p->tol, &plan,
                                       &opts));
  p->plan = p->single ? (void *)single : plan;
  assert_ok(CALL(p, setpts, a->points, axes[0], axes[1], axes[2], 0, NULL, NULL, NULL));
}

void open_problem(problem *p, int type, const nufft_opts *given) {
  open_plan(p, type, given);
  dense_fill(&p->a);
}

void close_problem(problem *p) {
  assert_ok(p->single ? nufftf_destroy(p->plan) : nufft_destroy(p->plan));
  for (int i = 0; i < p->block_count; i++)
    (p->blocks[i].on_gpu ? test_gpu_free : free)(p->blocks[i].memory);
  free(p->a.matrix);
}

problem numbered(int number, int vectors) {
  static const int64_t shapes[SHAPES][3] = {{151, 1, 1}, {14, 9, 1}, {5, 6, 7}, {12, 1, 11}};
  const int64_t *modes = shapes[number % SHAPES];
  return (problem){.a = {.dim = modes[2] > 1 ? 3 : 1 + (modes[1] > 1),
                         .sign = number % 3 ? -1 : 1,
                         .modeord = (number + number / SHAPES) % 2,
                         .modes = {modes[0], modes[1], modes[2]},
                         .points = number < EMBEDDED_CASES ? 900 : 9},
                   .single = number / SHAPES % 2,
                   .vectors = vectors,
                   .random = {(uint64_t)number}};
}

double true_residual(problem *p, const nufft_solve_opts *opts, const double complex *c,
                     const double complex *f) {
  int64_t modes = p->a.columns;
  double complex *left = test_allocate(2 * modes, sizeof *left), *right = left + modes;
  for (int64_t k = 0; k < modes; k++) left[k] = opts->tikhonov * f[k];
  for (int coil = 0; coil < (opts->coils ? opts->coils : 1); coil++) {
    const double complex *map =
        opts->maps ? (const double complex *)opts->maps + coil * modes : NULL;
    dense_add_normal(&p->a, opts->weights, map, f, left);
    dense_add_adjoint(&p->a, opts->weights, map, c + coil * p->a.points, right);
  }
  double residual = distance(left, right, 2 * modes);
  free(left);
  return residual;
}

solved solve(problem *p, nufft_solve_opts opts, const void *c) {
  int64_t reals = 2 * p->a.columns * p->vectors / (opts.coils ? opts.coils : 1);
  if (opts.maps) opts.maps = place(p, opts.maps, 2 * p->a.columns * opts.coils);
  if (opts.weights) opts.weights = place(p, opts.weights, p->a.points);
  solved result = {.report.size = sizeof result.report};
  void *f = blank(p, reals);
  result.status =
      CALL(p, solve, place(p, c, 2 * p->a.points * p->vectors), f, &opts, &result.report);
  result.f = fetch(p, f, reals);
  return result;
}

nufft_solve_opts default_opts(void) {
  nufft_solve_opts opts;
  nufft_default_solve_opts(&opts);
  return opts;
}
