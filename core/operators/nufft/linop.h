// The NUFFT as a linop. A is the type 2 transform on the state's points, from modes to values,
// whichever type the plan has. Its normal operator is the Toeplitz embedding.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_LINOP_H
#define NUFFT_CORE_OPERATORS_NUFFT_LINOP_H

#include "core/operators/linop/linop.h"

// The `linop` column of operator_row.
void transform_linop(void *state, const job *job, linop *op);

#endif
