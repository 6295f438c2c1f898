// A transform's arguments, read from the interpreter's values. Every function fails on a bad one.
#ifndef NUFFT_MATLAB_PROBLEM_H
#define NUFFT_MATLAB_PROBLEM_H

#include "arrays.h"

#include <nufft.h>

typedef struct problem {
  int type, dim, sign, vectors;
  bool single;
  double tol;
  int64_t modes[3], points, targets;
  nufft_opts opts;
} problem;

// x, y, z, then s, t, u. Those that the problem does not use are all zero.
typedef struct coordinates {
  array arrays[6];
  void *data[6];
} coordinates;

double read_real(const char *name, const mxArray *value);
int64_t read_count(const char *name, double value, int64_t most);

// Sets `opts`, and `single` from the field floatprec. An empty value gives the defaults.
void read_options(const mxArray *value, problem *problem);

// Reads a cell of six, and sets the counts of points and targets.
coordinates read_coordinates(const mxArray *cell, problem *problem);
void convert_coordinates(coordinates *coordinates, const problem *problem);

// The number of vectors in the input: c if `is_c`, else f.
int count_vectors(const array *input, bool is_c, const problem *problem);
array create_output(bool is_c, bool on_gpu, const problem *problem);

// Raises the error or the warning for a status of libnufft.
void check_status(int status);

#endif
