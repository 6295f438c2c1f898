// The weights W on a linop's range, with its normal operator A^H W A if it has a fast one. One task
// makes and fills them, and may then publish them in the linop's state. They no longer change, and
// last while the state or any task holds them. Any thread may call these.
#ifndef NUFFT_CORE_OPERATORS_LINOP_WEIGHTS_H
#define NUFFT_CORE_OPERATORS_LINOP_WEIGHTS_H

#include "core/operators/linop/linop.h"

struct linop_weights {
  void *values; // a real for each element of the range, as they were given; NULL for ones
  int64_t bytes;
  // W is the values over 2^exponent, which keeps it near 1. The caller puts that factor back.
  int32_t exponent;
  linop_normal *normal; // NULL if there is none

  int holders;
  void *fence; // the work that holders had enqueued when they let go
};

// Makes unfilled weights of this many bytes, where 0 stands for ones. `setup` is as for the linop's
// create_normal. The caller holds them, after an error too. Blocks.
int weights_create(const backend_call *call, const linop *op, int64_t bytes,
                   linop_weights **weights, operator_stepper **setup);

// Copies the values in. `*valid` is false if one is negative or not finite. Blocks.
enum { WEIGHTS_LOAD_WORKSPACE_BYTES = sizeof(int32_t) };
int weights_load(const backend_call *call, const linop *op, linop_weights *weights,
                 const void *values, void *workspace, bool *valid);

// Waits for their setup, and gives them to the state. If `replacing` is false, they give way to any
// that it has already.
int weights_publish(const backend_call *call, const linop *op, linop_weights *weights,
                    bool replacing);

// The state's, which the caller then holds too; NULL if it has none.
linop_weights *weights_hold(const linop *op);

// Accepts NULL, and does not wait: their memory is freed after the work that reads it.
void weights_drop(const backend_call *call, linop_weights *weights);

// Multiplies a stack of vectors of the range by W, in place. Does not wait.
int weights_multiply(const backend_call *call, const linop *op, const linop_weights *weights,
                     int64_t vectors, void *stack);

#endif
