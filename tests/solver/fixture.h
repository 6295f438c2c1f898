// Small least-squares problems: a plan on the route under test, beside its dense matrix. For one
// thread. Arrays are of doubles on the host, but for those that `place` and `blank` give.
#ifndef NUFFT_TESTS_SOLVER_FIXTURE_H
#define NUFFT_TESTS_SOLVER_FIXTURE_H

#include "tests/solver/dense.h"
#include "tests/support/random.h"
#include "tests/support/testing.h"

#include <nufft.h>

#include <math.h>
#include <string.h>

// Set by main.
extern nufft_opts route;
extern bool gpu_arrays;

// A plan with its matrix, and all the memory that a test takes.
typedef struct problem {
  dense a;
  bool single;
  int vectors;
  double tol, reach; // 0 for the defaults; the points are from -reach to reach
  void *plan;
  test_random random;
  int block_count;
  struct {
    void *memory;
    bool on_gpu;
  } blocks[256];
} problem;

#define CALL(p, name, ...)                                                                         \
  ((p)->single ? nufftf_##name((p)->plan, __VA_ARGS__) : nufft_##name((p)->plan, __VA_ARGS__))
#define assert_ok(call) assert_status(call, NUFFT_OK, nufft_last_error())
#define assert_says(call, status, words)                                                           \
  do {                                                                                             \
    assert_status(call, status, nufft_last_error());                                               \
    if (!strstr(nufft_last_error(), words)) fail_msg("the message is: %s", nufft_last_error());    \
  } while (0)

// Every shape in both precisions: first with enough points for the Toeplitz embedding, and then
// with too few.
enum { SHAPES = 4, EMBEDDED_CASES = 2 * SHAPES, CASES = 2 * EMBEDDED_CASES };

problem numbered(int number, int vectors);

// open_problem also fills the matrix.
void open_plan(problem *p, int type, const nufft_opts *given);
void open_problem(problem *p, int type, const nufft_opts *given);
void close_problem(problem *p);

// Zeros on the host, or else memory on the GPU.
void *allocate(problem *p, int64_t bytes, bool on_gpu);
// They are exact in single precision.
void *draw(problem *p, int64_t reals, double low, double high);
// An array for the library, in its precision and on its route. A blank one is full of NaN.
void *place(problem *p, const void *doubles, int64_t reals);
void *blank(problem *p, int64_t reals);
void *fetch(problem *p, void *placed, int64_t reals);

typedef struct solved {
  int status;
  nufft_solve_report report;
  double complex *f;
} solved;

nufft_solve_opts default_opts(void);
// It places the options' arrays too.
solved solve(problem *p, nufft_solve_opts opts, const void *c);
// Of one image's normal equations, over their right side.
double true_residual(problem *p, const nufft_solve_opts *opts, const double complex *c,
                     const double complex *f);

// Relative, in the 2-norm.
double distance(const void *got, const void *exact, int64_t reals);
void assert_within(const problem *p, const char *what, double error, double bound);

// The tests of the other files. Each returns the number that failed.
int run_convergence_tests(void);
int run_scale_tests(void);

#endif
