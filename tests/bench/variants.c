// nufft_variants_bench: for each case of type 1 or 2, times its plan beside the adjoint of a plan
// of the other type, and beside its plan for real data. README.md explains the method.
#include "tests/bench/timer.h"
#include "tests/bench/workload.h"
#include "tests/support/gpu.h"
#include "tests/support/gpu_cuda.h"
#include "tests/support/problem.h"
#include "tests/support/testing.h"

#include <nufft_core.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2, COMPARED = 4096 };

typedef struct variant {
  nufft_core_plan *plan;
  bool adjoint;
  void *c, *f;
  nufft_core_report report;
  double milliseconds;
} variant;

static void require(bool holds, const bench_case *shape, const char *failure) {
  if (holds) return;
  fprintf(stderr, "%s: %s\n", shape->name, failure);
  exit(EXIT_FAILURE);
}

static bool execute(void *context) {
  const variant *self = context;
  return !(self->adjoint ? nufft_core_plan_execute_adjoint
                         : nufft_core_plan_execute)(self->plan, self->c, self->f);
}

// Leaves the result in `output`.
static variant time_variant(nufft_core_engine *engine, const bench_arrays *arrays, bool adjoint,
                            bool real, void *input, void *output) {
  const bench_case *shape = &arrays->shape;
  nufft_core_spec spec = {.size = sizeof spec,
                          .type = adjoint ? 3 - shape->type : shape->type,
                          .dim = shape->dim,
                          .single = shape->single,
                          .sign = adjoint ? -1 : 1,
                          .modes = {shape->modes[0], shape->modes[1], shape->modes[2]},
                          .vectors = shape->vectors,
                          .tol = shape->tol,
                          .real = real,
                          .adjoint = adjoint};
  variant self = {.adjoint = adjoint,
                  .c = shape->type == 1 ? input : output,
                  .f = shape->type == 1 ? output : input,
                  .report.size = sizeof self.report};
  void *const *x = arrays->points;
  bool ran = !nufft_core_plan_create(engine, &spec, &self.plan) &&
             !nufft_core_plan_set_points(self.plan, shape->points, x[0], x[1], x[2], 0, NULL, NULL,
                                         NULL) &&
             !nufft_core_plan_report(self.plan, &self.report) && execute(&self);
  require(ran, shape, nufft_core_last_error());
  self.milliseconds = bench_median((bench_trial){&self, NULL, execute}, INFINITY);
  nufft_core_plan_destroy(self.plan);
  return self;
}

// Makes the case's input one that has a real counterpart, and writes that to `real`: strengths with
// no imaginary part, or modes with none up to k1 = 0, whose real transform is twice the real part.
static void make_real(const bench_arrays *arrays, void *real) {
  const bench_case *shape = &arrays->shape;
  size_t part = (size_t)bench_case_real_bytes(shape), value = 2 * part;
  size_t count = (size_t)(shape->vectors * bench_case_input_length(shape));
  char *input = arrays->input;
  if (shape->type == 1) {
    TEST_CUDA(cudaMemset2D(input + part, value, 0, part, count));
    TEST_CUDA(cudaMemcpy2D(real, part, input, value, part, count, cudaMemcpyDefault));
    return;
  }
  size_t modes = (size_t)shape->modes[0], zero = modes / 2, rows = count / modes;
  TEST_CUDA(cudaMemset2D(input, modes * value, 0, (zero + 1) * value, rows));
  TEST_CUDA(cudaMemset(real, 0, rows * (zero + 1) * value));
  TEST_CUDA(cudaMemcpy2D(real, (zero + 1) * value, input + zero * value, modes * value,
                         (modes - zero) * value, rows, cudaMemcpyDefault));
}

// Between the real and the complex result, over the start of the last row or vector.
static double difference(const bench_arrays *arrays, const void *real) {
  const bench_case *shape = &arrays->shape;
  bool modes = shape->type == 1;
  int64_t part = bench_case_real_bytes(shape), length = modes ? shape->modes[0] : shape->points;
  int64_t row = shape->vectors * bench_case_output_length(shape) / length - 1;
  int64_t first = modes ? length / 2 : 0, parts = modes ? 2 : 1;
  int64_t count = length - first < COMPARED ? length - first : COMPARED;
  static double whole[2 * COMPARED], half[2 * COMPARED];
  test_gpu_copy(whole, (char *)arrays->output + 2 * part * (row * length + first),
                2 * part * count);
  test_gpu_copy(half, (const char *)real + parts * part * row * (modes ? first + 1 : length),
                parts * part * count);
  double error = 0, norm = 0;
  for (int64_t i = 0; i < parts * count; i++) {
    double wanted = modes ? test_get_real(whole, shape->single, i)
                          : 2 * test_get_real(whole, shape->single, 2 * i);
    error = hypot(error, test_get_real(half, shape->single, i) - wanted);
    norm = hypot(norm, wanted);
  }
  return error / norm;
}

static void show(const variant *self, const variant *plain, bool with_plan) {
  printf(" %.3f |", self->milliseconds);
  if (self != plain) printf(" %.2fx |", plain->milliseconds / self->milliseconds);
  if (with_plan)
    printf(" %lld, %d, %s |", (long long)self->report.grid[0], self->report.width,
           self->report.method);
}

static void run_case(nufft_core_engine *engine, const bench_case *shape, bool with_plans) {
  bench_workload workload;
  require(bench_workload_create(&workload, shape, 1), shape, "the arrays do not fit");
  const bench_arrays *arrays = &workload.arrays;
  variant adjoint = time_variant(engine, arrays, true, false, arrays->input, arrays->output);
  require(bench_workload_error(&workload) <= shape->tol, shape, "the adjoint is inaccurate");

  // Either real array fits in as much as its complex one.
  int64_t bytes = 2 * bench_case_real_bytes(shape) * shape->vectors;
  void *input = test_gpu_allocate(bytes * bench_case_input_length(shape));
  void *output = test_gpu_allocate(bytes * bench_case_output_length(shape));
  make_real(arrays, input);
  variant plain = time_variant(engine, arrays, false, false, arrays->input, arrays->output);
  variant real = time_variant(engine, arrays, false, true, input, output);
  // That row of modes is on the band's edge, where the promise allows more than the tolerance.
  require(difference(arrays, output) <= 10 * shape->tol, shape, "the real result differs");
  test_gpu_free(input);
  test_gpu_free(output);
  bench_workload_destroy(&workload);

  printf("| %s |", shape->name);
  show(&plain, &plain, with_plans);
  show(&adjoint, &plain, with_plans);
  show(&real, &plain, with_plans);
  printf("\n");
}

int main(int count, char **arguments) {
  bool with_plans = count > 1 && strcmp(arguments[1], "--plan") == 0;
  count -= with_plans;
  arguments += with_plans;
  if (count < 2 || count > 3) {
    fputs("usage: nufft_variants_bench [--plan] CASES [REGEX]\n", stderr);
    return EXIT_USAGE;
  }
  bench_cases cases = bench_cases_read(arguments[1], arguments[2]);
  if (!cases.count) return EXIT_USAGE;
  int status = test_gpu_select("cuda:0") ? EXIT_SUCCESS : TEST_SKIPPED;
  nufft_core_engine *engine = NULL;
  if (!status) {
    require(!nufft_core_engine_create("cuda:0", NULL, &engine), cases.items, "no engine");
    puts("| Case | Plan, ms | Adjoint, ms | Speed | Real, ms | Speed |");
  }
  for (int i = 0; engine && i < cases.count; i++)
    if (cases.items[i].type != 3) run_case(engine, &cases.items[i], with_plans);
  nufft_core_engine_destroy(engine);
  free(cases.items);
  return status;
}
