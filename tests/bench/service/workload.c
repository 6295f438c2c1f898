#include "tests/bench/service/bench.h"

#include "core/base/clock.h"
#include "tests/support/calls.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CPU_POINTS = 1000000, CPU_3D_MODES = 64, MAX_RUNS = 2000 };

_Noreturn void bench_fail(const char *what, const char *cause) {
  fprintf(stderr, "%s: %s\n", what, cause);
  exit(1);
}

test_problem workload_create(const bench *bench, const char *name) {
  bench_cases cases = bench_cases_read(bench->cases, name);
  if (cases.count == 0) exit(1);
  bench_case shape = cases.items[0];
  free(cases.items);
  test_problem problem = {.type = shape.type,
                          .dim = shape.dim,
                          .single = shape.single,
                          .sign = 1,
                          .layout = shape.layout == BENCH_RADIAL ? TEST_RADIAL : TEST_UNIFORM,
                          .tol = shape.tol,
                          .points = shape.points,
                          .vectors = shape.vectors,
                          .random = {1}};
  bool cpu = strcmp(bench->device, "cpu") == 0;
  if (cpu && problem.points > CPU_POINTS) problem.points = CPU_POINTS;
  for (int axis = 0; axis < shape.dim; axis++)
    problem.modes[axis] = cpu && shape.dim == 3 ? CPU_3D_MODES : shape.modes[axis];
  test_problem_create(&problem);
  return problem;
}

static void *share(const void *data, int64_t bytes) {
  if (!data) return NULL;
  void *shared = nufft_alloc((size_t)bytes);
  if (!shared) bench_fail("nufft_alloc", nufft_last_error());
  return memcpy(shared, data, (size_t)bytes);
}

test_problem workload_share(const test_problem *problem) {
  test_problem shared = *problem;
  for (int i = 0; i < 6; i++)
    shared.coordinates[i] =
        share(problem->coordinates[i], test_problem_coordinate_bytes(problem, i));
  shared.c = share(problem->c, test_problem_c(problem).bytes);
  shared.f = share(problem->f, test_problem_f(problem).bytes);
  test_problem_clear_output(&shared);
  return shared;
}

void workload_destroy_shared(test_problem *problem) {
  for (int i = 0; i < 6; i++) nufft_free(problem->coordinates[i]);
  nufft_free(problem->c);
  nufft_free(problem->f);
}

double workload_run(const test_problem *problem, const nufft_opts *opts) {
  test_placed arrays = {.c = problem->c, .f = problem->f};
  memcpy(arrays.coordinates, problem->coordinates, sizeof arrays.coordinates);
  double start = clock_seconds();
  if (test_one_shot(problem, &arrays, true, *opts)) bench_fail("a one-shot", nufft_last_error());
  return clock_seconds() - start;
}

// Every case here is of type 1, whose mode 0 is the sum of the values.
void workload_check(const test_problem *problem) {
  double complex exact = 0;
  double norm = 0;
  for (int64_t j = 0; j < problem->points; j++) {
    double complex value = test_get(problem->c, problem->single, j);
    exact += value;
    norm += creal(value * conj(value));
  }
  int64_t index = 0;
  for (int axis = problem->dim - 1; axis >= 0; axis--)
    index = index * problem->modes[axis] + problem->modes[axis] / 2;
  double complex got = test_get(problem->f, problem->single, index);
  if (!(cabs(got - exact) <= 20 * fmax(problem->tol, 1e-11) * sqrt(norm)))
    bench_fail(test_problem_describe(problem).text, "the result is wrong");
}

static int compare_reals(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

double quantile(double *values, int count, double fraction) {
  qsort(values, (size_t)count, sizeof *values, compare_reals);
  return values[(int)(fraction * (count - 1) + 0.5)];
}

double workload_time(const test_problem *problem, const nufft_opts *opts, int runs) {
  double seconds[MAX_RUNS];
  workload_run(problem, opts);
  for (int i = 0; i < runs && i < MAX_RUNS; i++) seconds[i] = workload_run(problem, opts);
  workload_check(problem);
  return quantile(seconds, runs < MAX_RUNS ? runs : MAX_RUNS, 0.5);
}
