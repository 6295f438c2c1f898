#include "tests/support/problem.h"

#include "tests/support/testing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CLUMPS = 4, POINTS_PER_SPOKE = 64 };

static int64_t real_bytes(const test_problem *problem) { return problem->single ? 4 : 8; }

// One coordinate in [-1, 1]. `shape` is the same for all the points of an axis.
static double place(test_layout layout, int64_t point, uint64_t shape, test_random *random) {
  switch (layout) {
  case TEST_CLUSTERED: {
    test_random clump = {shape + (uint64_t)(point % CLUMPS)};
    double centre = point % CLUMPS ? test_random_real(&clump, -1, 1) : 1;
    double offset = test_random_real(random, -1, 1);
    double value = centre + 0.03 * offset * fabs(offset);
    return value > 1 ? value - 2 : value < -1 ? value + 2 : value;
  }
  case TEST_RADIAL: {
    test_random spoke = {shape + (uint64_t)(point / POINTS_PER_SPOKE)};
    double radius = 2.0 * (double)(point % POINTS_PER_SPOKE) / POINTS_PER_SPOKE - 1;
    return radius * cos(test_random_real(&spoke, 0, M_PI));
  }
  case TEST_COINCIDENT:
    return test_random_real(&(test_random){shape}, -1, 1);
  case TEST_CORNERS:
    return test_random_integer(random, 0, 1) ? 1 : -1;
  default:
    return test_random_real(random, -1, 1);
  }
}

static void create_values(test_problem *problem) {
  problem->c = test_allocate(test_problem_c(problem).bytes, 1);
  problem->f = test_allocate(test_problem_f(problem).bytes, 1);
  test_problem_draw(problem);
}

void test_problem_create(test_problem *problem) {
  if (problem->vectors == 0) problem->vectors = 1;
  if (problem->type != 3) problem->targets = 0;
  for (int axis = problem->dim; axis < 3; axis++) problem->modes[axis] = 1;
  for (int i = 0; i < 6; i++) {
    problem->coordinates[i] = NULL;
    if (i % 3 >= problem->dim || (i >= 3 && problem->type != 3)) continue;
    int64_t count = i < 3 ? problem->points : problem->targets;
    double reach = i < 3 ? M_PI : 0.5 * (double)problem->modes[i - 3];
    uint64_t shape = test_random_bits(&problem->random);
    problem->coordinates[i] = test_allocate(count, real_bytes(problem));
    for (int64_t point = 0; point < count; point++)
      test_set_real(problem->coordinates[i], problem->single, point,
                    reach * place(problem->layout, point, shape, &problem->random));
  }
  create_values(problem);
}

void test_problem_destroy(test_problem *problem) {
  for (int i = 0; i < 6; i++) free(problem->coordinates[i]);
  test_problem_destroy_twin(problem);
}

test_problem test_problem_create_twin(test_problem *problem, bool adjoint) {
  test_problem twin = *problem;
  twin.adjoint = adjoint;
  twin.random.state = test_random_bits(&problem->random);
  create_values(&twin);
  return twin;
}

void test_problem_destroy_twin(test_problem *twin) {
  free(twin->c);
  free(twin->f);
}

void test_problem_fill(test_problem *problem, double complex value) {
  test_values input = test_problem_input(problem);
  for (int64_t i = 0; i < input.length * problem->vectors; i++)
    if (input.real)
      test_set_real(input.data, problem->single, i, creal(value));
    else
      test_set(input.data, problem->single, i, value);
}

void test_problem_draw(test_problem *problem) {
  test_values input = test_problem_input(problem);
  for (int64_t i = 0; i < input.bytes / real_bytes(problem); i++)
    test_set_real(input.data, problem->single, i, test_random_real(&problem->random, -1, 1));
  test_problem_clear_output(problem);
}

void test_problem_clear_output(test_problem *problem) {
  test_values output = test_problem_output(problem);
  memset(output.data, 0xff, (size_t)output.bytes);
}

void test_problem_set_direction(test_problem *problem, bool adjoint) {
  problem->adjoint = adjoint;
  test_problem_draw(problem);
}

static test_values values(const test_problem *problem, void *data, int64_t length, bool real) {
  int64_t bytes = (real ? 1 : 2) * real_bytes(problem) * length * problem->vectors;
  return (test_values){data, length, bytes, problem->single, real};
}

test_values test_problem_c(const test_problem *problem) {
  return values(problem, problem->c, problem->points, problem->real);
}

int64_t test_problem_entries(const test_problem *problem, int axis) {
  int64_t modes = problem->modes[axis];
  return problem->real && axis == 0 && modes > 0 ? modes / 2 + 1 : modes;
}

int test_problem_multiplicity(const test_problem *problem, test_values values, int64_t index) {
  if (!problem->real || values.real) return 1;
  int64_t mode = index % test_problem_entries(problem, 0);
  return mode > 0 && 2 * mode < problem->modes[0] ? 2 : 1;
}

test_values test_problem_f(const test_problem *problem) {
  int64_t modes = test_problem_entries(problem, 0) * problem->modes[1] * problem->modes[2];
  return values(problem, problem->f, problem->type == 3 ? problem->targets : modes, false);
}

bool test_problem_writes_c(const test_problem *problem) {
  return (problem->type == 2) != problem->adjoint;
}

test_values test_problem_input(const test_problem *problem) {
  return test_problem_writes_c(problem) ? test_problem_f(problem) : test_problem_c(problem);
}

test_values test_problem_output(const test_problem *problem) {
  return test_problem_writes_c(problem) ? test_problem_c(problem) : test_problem_f(problem);
}

int64_t test_problem_coordinate_bytes(const test_problem *problem, int coordinate) {
  if (!problem->coordinates[coordinate]) return 0;
  return real_bytes(problem) * (coordinate < 3 ? problem->points : problem->targets);
}

test_text test_problem_describe(const test_problem *p) {
  static const char *const layouts[] = {"uniform", "clustered", "radial", "coincident", "corner"};
  char targets[48] = "modes";
  if (p->type == 3)
    (void)snprintf(targets, sizeof targets, "box of %lld targets", (long long)p->targets);
  test_text out;
  (void)snprintf(out.text, sizeof out.text,
                 "%dD type %d%s %s%s, tol %g, %lldx%lldx%lld %s, %lld %s points, %lld vectors, "
                 "sign %d, modeord %d",
                 p->dim, p->type, p->adjoint ? " adjoint" : "", p->real ? "real " : "",
                 p->single ? "single" : "double", p->tol, (long long)p->modes[0],
                 (long long)p->modes[1], (long long)p->modes[2], targets, (long long)p->points,
                 layouts[p->layout], (long long)p->vectors, p->sign, p->modeord);
  return out;
}
