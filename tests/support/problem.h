// One transform with its host arrays, in either precision. Set the parameters, call
// test_problem_create, and change any array before running it. A problem belongs to one thread.
#ifndef NUFFT_TESTS_PROBLEM_H
#define NUFFT_TESTS_PROBLEM_H

#include "tests/support/random.h"

#include <complex.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum test_layout {
  TEST_UNIFORM,
  TEST_CLUSTERED,  // a few tight clumps, one of them across the edge of the box
  TEST_RADIAL,     // spokes through the centre, which is dense
  TEST_COINCIDENT, // all in one place
  TEST_CORNERS,    // only on the corners of the box
} test_layout;

typedef struct test_problem {
  int type, dim;
  bool single;
  bool real;    // c is, and f is half a spectrum
  bool adjoint; // the direction to run; change it with test_problem_set_direction
  int sign, modeord;
  test_layout layout; // of the points, in [-pi, pi], and of the targets
  double tol;
  int64_t modes[3]; // for type 3, the targets' box is this wide; create sets 1 beyond `dim`
  int64_t points, targets;
  int64_t vectors;    // create turns 0 into 1
  test_random random; // set it to {seed}

  void *coordinates[6]; // x, y, z, s, t, u; NULL where unused
  void *c, *f;
} test_problem;

// Allocates the arrays, lays out the points, and calls test_problem_draw.
void test_problem_create(test_problem *problem);
void test_problem_destroy(test_problem *problem);

// The same points with values of its own, drawn anew. Free it with test_problem_destroy_twin.
test_problem test_problem_create_twin(test_problem *problem, bool adjoint);
void test_problem_destroy_twin(test_problem *twin);

// Fills the input with new zero-mean random values, and clears the output.
void test_problem_draw(test_problem *problem);

// Fills the output with NaN, so that a value which is never written shows.
void test_problem_clear_output(test_problem *problem);

// Sets every input to one value.
void test_problem_fill(test_problem *problem, double complex value);

// Sets `adjoint`, and draws.
void test_problem_set_direction(test_problem *problem, bool adjoint);

// c or f in the role that the type and direction give it. Lengths are those of one vector.
typedef struct test_values {
  void *data;
  int64_t length, bytes; // bytes: of all the vectors
  bool single, real;
} test_values;
test_values test_problem_c(const test_problem *problem);
test_values test_problem_f(const test_problem *problem);
test_values test_problem_input(const test_problem *problem);
test_values test_problem_output(const test_problem *problem);
bool test_problem_writes_c(const test_problem *problem);

// The length of an axis of f.
int64_t test_problem_entries(const test_problem *problem, int axis);

// How many values of the whole c or f the one at this index stands for: 2 in most of a half
// spectrum.
int test_problem_multiplicity(const test_problem *problem, test_values values, int64_t index);

// Of one of the six coordinate arrays; 0 where unused.
int64_t test_problem_coordinate_bytes(const test_problem *problem, int coordinate);

// Such as "2D type 1 single, 32x32 modes, 1000 uniform points, ...".
typedef struct test_text {
  char text[240];
} test_text;
test_text test_problem_describe(const test_problem *problem);

// Elements of real and complex arrays of either precision.
static inline double test_get_real(const void *array, bool single, int64_t index) {
  return single ? ((const float *)array)[index] : ((const double *)array)[index];
}
static inline void test_set_real(void *array, bool single, int64_t index, double value) {
  if (single)
    ((float *)array)[index] = (float)value;
  else
    ((double *)array)[index] = value;
}
static inline double complex test_get(const void *array, bool single, int64_t index) {
  return single ? ((const float complex *)array)[index] : ((const double complex *)array)[index];
}
static inline void test_set(void *array, bool single, int64_t index, double complex value) {
  test_set_real(array, single, 2 * index, creal(value));
  test_set_real(array, single, 2 * index + 1, cimag(value));
}
static inline double complex test_value(test_values values, int64_t index) {
  return values.real ? test_get_real(values.data, values.single, index)
                     : test_get(values.data, values.single, index);
}
static inline void test_set_value(test_values values, int64_t index, double complex value) {
  if (values.real)
    test_set_real(values.data, values.single, index, creal(value));
  else
    test_set(values.data, values.single, index, value);
}

#endif
