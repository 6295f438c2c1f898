// What BART's dimensions mean to the NUFFT's commands. These turn a .cfl file's array into a view
// with the shape that a .npy file would have, and back:
//
//   a trajectory  [3, samples, spokes]              (spokes, samples, dim)
//   k-space       [1, samples, spokes, coils, ...]  (..., coils, spokes, samples)
//   an image      [x, y, z, coils, ...]             (..., coils, x, y, z), to `dim` axes
//
// A stack's dimensions of size 1 get no axis. A function that returns false has printed why.
#ifndef NUFFT_CLI_TRANSFORM_BART_H
#define NUFFT_CLI_TRANSFORM_BART_H

#include "client/cli/io/npy.h"

typedef struct bart_layout {
  bool is_image;
  int axes;       // those after the stack: the image's, or the points'
  bool has_coils; // the stack ends with an axis for them, even if there is only one
} bart_layout;

// The image's dimensions, up to the last that is not 1.
int bart_image_dim(const npy_array *file);

// Drops the last coordinates if they are 0 at every point, but keeps at least `dim`.
bool bart_view_trajectory(const char *path, int dim, npy_array *array);

bool bart_view(const char *path, bart_layout layout, npy_array *array);

// The real parts. Refuses an array that has imaginary ones.
bool bart_view_reals(const char *path, const char *subject, npy_array *array);

// Refuses a file that goes on after the first `count` dimensions.
bool bart_check_dimensions(const char *path, const npy_array *file, int count, const char *advice);

// The reverse of bart_view, where `has_coils` means that a solve has combined them. The stack gets
// the dimensions that it had in `input`, a .cfl file's shape, unless that has rank 0.
bool bart_arrange(const char *path, bart_layout layout, const npy_shape *input, npy_array *array);

#endif
