// Walsh-Hadamard, 2x2 butterfly and zeta transforms as jobs. The arrays are `input` and `output`,
// after `matrices` [matrix_count][2][2] if the kind is "matrix".
#ifndef NUFFT_CORE_OPERATORS_BUTTERFLY_JOB_H
#define NUFFT_CORE_OPERATORS_BUTTERFLY_JOB_H

#include "core/operators/grid/job.h"

enum {
  BUTTERFLY_JOB_KIND = GRID_JOB_OWN,
  BUTTERFLY_JOB_NORMALIZE,
  BUTTERFLY_JOB_MATRIX_COUNT,
  BUTTERFLY_JOB_COMPLEX, // each element is a pair of the job's type, whose parts are kept apart
  BUTTERFLY_JOB_PARAMETER_COUNT
};

typedef enum butterfly_kind {
  BUTTERFLY_JOB_HADAMARD,
  BUTTERFLY_JOB_MATRIX,
  BUTTERFLY_JOB_SUBSET,
  BUTTERFLY_JOB_SUPERSET,
} butterfly_kind;

#endif
