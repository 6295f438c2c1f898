// Between a strided array in host memory and a dense copy of it. Knows no operator, and has no
// state.
#ifndef NUFFT_CLIENT_LIB_API_PACKING_H
#define NUFFT_CLIENT_LIB_API_PACKING_H

#include "core/job/job.h"

// Fills `dense` from an input, or an output from `dense`. The gaps are neither read nor written.
void packing_move(const job_array *strided, void *dense);

#endif
