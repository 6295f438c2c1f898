// What `nufft solve` adds to a type 2 plan: its weights and maps, and the call itself. The struct
// starts zeroed, and may be closed in any state. A function that returns false has printed why.
#ifndef NUFFT_CLI_SOLVE_H
#define NUFFT_CLI_SOLVE_H

#include "client/cli/files.h"
#include "client/cli/options.h"
#include "core/operators/nufft/job.h"

#include <nufft.h>

typedef struct solve_inputs {
  input_file weights, maps;
  void *density; // the weights, if they are computed
} solve_inputs;

// Opens the files that are named, if any.
bool solve_open(solve_inputs *inputs, const solve_options *options);

// Checks their shapes. Maps take the last axis off the stack of the input.
bool solve_check(const solve_inputs *inputs, const npy_shape *points, const npy_shape *modes,
                 const input_file *input, npy_shape *stack);

// `plan` is a nufft_plan or a nufftf_plan, as the parameters say. Prints how the solve ended.
bool solve_run(solve_inputs *inputs, const solve_options *options, const nufft_problem *parameters,
               void *plan, const void *c, void *f);

void solve_close(solve_inputs *inputs);

#endif
