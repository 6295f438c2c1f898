// A transform's parameters, as bytes that hold no pointer, so that XLA can keep them in a compiled
// program. Nothing here needs the GIL.
#ifndef NUFFT_PYTHON_PROBLEM_H
#define NUFFT_PYTHON_PROBLEM_H

#include <nufft.h>
#include <stdbool.h>

// The values, and a type 3 transform's coordinates.
enum { PROBLEM_MAX_INPUTS = 7 };

// The server's name, if there is one, follows it with its NUL.
typedef struct problem {
  int type, dim, single, sign, vectors;
  double eps;
  int64_t points;
  int64_t sizes[3]; // the modes in C's order, or the number of targets
  nufft_opts opts;
} problem;

// The result borrows the server's name. False if the bytes are not a problem's.
bool problem_read(const char *bytes, size_t size, problem *problem);

static inline int problem_input_count(const problem *problem) {
  return 1 + problem->dim * (problem->type == 3 ? 2 : 1);
}

// The one-shot. `inputs` has the values, then the points and any targets in C's order.
int problem_run(const problem *problem, void *const *inputs, void *output);

#endif
