// A^H W A as a convolution. Its entry for modes k and l depends only on k - l, so on a grid of
// twice the modes it is an FFT, a product with a real kernel, and the inverse FFT. The FFTs are the
// NUFFT's own, which pad and crop as they go. Once filled, an embedding does not change.
#ifndef NUFFT_CORE_OPERATORS_SOLVER_TOEPLITZ_H
#define NUFFT_CORE_OPERATORS_SOLVER_TOEPLITZ_H

#include "core/operators/nufft/transform.h"

typedef struct toeplitz {
  spectrum_shape shape;
  cache_entry *plan; // its value is the back end's spectrum
  void *kernel;      // a real for each cell; NULL if the embedding is not used
  int sign;          // of the transform whose columns fill it
} toeplitz;

// Makes an unfilled embedding, if that is predicted to be faster than going through the points.
// Blocks. `embedding` starts zeroed, and must be destroyed after an error too.
int toeplitz_create(const backend_call *call, const transform *transform, toeplitz *embedding);
void toeplitz_destroy(const backend_call *call, const toeplitz *embedding);

// What toeplitz_create would allocate. Does not use the device.
int64_t toeplitz_kernel_bytes(const nufft_core_engine *engine, const transform *transform);

// ---- Filling ----

int toeplitz_fill_bytes(const backend_call *call, const toeplitz *embedding, int64_t *bytes);

// Takes each corner of corners.h in turn, with its impulse and its column, which it overwrites.
int toeplitz_add_column(const backend_call *call, const toeplitz *embedding, int corner,
                        void *impulse, void *column, void *workspace);

// ---- Applying ----

// A slice takes one step or two. Blocks if an FFT must be readied.
int toeplitz_schedule(const backend_call *call, const toeplitz *embedding, int64_t vectors,
                      operator_schedule *schedule);

// One slice. The output may be the input.
typedef struct toeplitz_stack {
  int64_t vectors;
  int sign; // of A
  bool fft_order;
  const void *input;
  void *output;
} toeplitz_stack;

int toeplitz_step(const backend_call *call, const toeplitz *embedding, const toeplitz_stack *stack,
                  void *workspace, int step);

#endif
