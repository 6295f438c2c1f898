// A set of points or targets, read from one file or from a file for each axis. It starts zeroed,
// owns its files and may be closed in any state. A function that returns false has printed why.
#ifndef NUFFT_CLI_COORDINATES_H
#define NUFFT_CLI_COORDINATES_H

#include "client/cli/files.h"
#include "client/cli/options.h"

typedef struct coordinates {
  input_file files[3];
  bool combined; // the axes are the columns of files[0]
  int dim;
  npy_shape shape;     // of the set, without the axis that counts dimensions
  const void *axes[3]; // dense, once loaded
} coordinates;

// Finds `dim` and `shape`, from the headers alone.
bool coordinates_open(coordinates *set, const coordinate_paths *paths);

// Fills `axes`, and refuses a coordinate that is not finite.
bool coordinates_load(coordinates *set, double scale, bool single);

void coordinates_close(coordinates *set);

#endif
