// The host's calls to the arithmetic of vectors.h, for iterations that treat each row of a stack as
// a problem of its own. The vectors stay on the device, and a few scalars a row go through the
// host.
#ifndef NUFFT_CORE_OPERATORS_LINOP_STACK_H
#define NUFFT_CORE_OPERATORS_LINOP_STACK_H

#include "core/engine/context.h"
#include "core/operators/linop/vectors.h"

// Room for scalars, of the same size in both places.
typedef struct stack_scalars {
  double *host, *resident;
} stack_scalars;

// How many the calls below need for a stack of this size.
static inline int64_t stack_scalar_count(int64_t rows, int64_t count) {
  return rows * (vector_parts(count) + 1);
}

// Does not wait.
static inline int stack_run(const backend_call *call, const vector_work *work) {
  return call->engine->backend->vectors->run(call, work);
}

// Leaves each row's sum in the host's scalars. Blocks.
int stack_sum(const backend_call *call, const vector_work *work, vector_sum sum,
              stack_scalars scalars);

// VECTOR_COMBINE, with each row's pair in the host's scalars. Does not wait.
int stack_combine(const backend_call *call, vector_work work, stack_scalars scalars);

// Sets the work's peaks, and copies them to `copy` unless that is NULL. Blocks only for that.
int stack_find_peaks(const backend_call *call, const vector_work *work, int32_t *copy);

#endif
