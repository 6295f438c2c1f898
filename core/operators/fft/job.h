// The complex and real FFTs as jobs. The arrays are `input` and `output`, of [batch][shape], and
// then [components] if there are several. `type` is that of a real number.
#ifndef NUFFT_CORE_OPERATORS_FFT_JOB_H
#define NUFFT_CORE_OPERATORS_FFT_JOB_H

#include "core/operators/grid/job.h"

enum {
  FFT_JOB_REAL = GRID_JOB_OWN,
  FFT_JOB_NORMALIZE,
  FFT_JOB_COMPONENTS,
  // If `shape` is not given: how many of the input's last axes to transform, and the length of the
  // last one in a real inverse's output.
  FFT_JOB_DIM,
  FFT_JOB_LENGTH,
  FFT_JOB_PARAMETER_COUNT
};

#endif
