// The command line, parsed and checked. Its strings point into argv. For the main thread only.
#ifndef NUFFT_CLI_OPTIONS_H
#define NUFFT_CLI_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum cli_command {
  CLI_HELP,
  CLI_TYPE1, // the three transforms have their type's number
  CLI_TYPE2,
  CLI_TYPE3,
  CLI_SOLVE,
  CLI_FFT,
  CLI_RFFT,
  CLI_FWHT,
  CLI_BUTTERFLY,
  CLI_ZETA,
  CLI_NTT,
  CLI_STATUS,
  CLI_CANCEL,
  CLI_DEMO,
  CLI_KEYGEN,
  CLI_VERSION,
} cli_command;

// The files of a set of points: either one for all the axes, or one for each.
typedef struct coordinate_paths {
  const char *combined;
  const char *axes[3];
} coordinate_paths;

// Numbers are 0 unless given.
typedef struct grid_options {
  bool inverse, components, superset, bit_reversed;
  uint64_t dim, length, modulus, root;
  double matrix[4];
  const char *matrices_path; // if `matrix` is not given
} grid_options;

// Numbers are 0 unless given.
typedef struct solve_options {
  const char *weights_path, *maps_path;
  bool density;
  uint64_t iterations;
  double tikhonov, rtol;
} solve_options;

typedef struct cli_options {
  cli_command command;
  const char *server;
  bool json, watch;
  int64_t client;
  int64_t demo_points;
  coordinate_paths points, targets;
  const char *input, *output;
  int mode_count;
  int64_t modes[3]; // in NumPy's order: the last varies fastest
  double scale, tol;
  int sign;
  bool single, precision_given, fft_order;
  int type;     // of the plan
  bool adjoint; // the input has the shape of that plan's output, as in a solve
  solve_options solve;
  grid_options grid;
} cli_options;

// Prints the mistake and returns false if the command line is wrong.
bool options_parse(int argc, char **argv, cli_options *options);

extern const char options_help[];

#endif
