// From the public nufft_grid_spec to a job, for libnufft and the engine's API. It has no state.
#ifndef NUFFT_CORE_OPERATORS_GRID_SPEC_H
#define NUFFT_CORE_OPERATORS_GRID_SPEC_H

#include "core/job/builder.h"

#include <nufft_grid.h>

// `spec` receives a copy of the caller's struct, of any release, and the job borrows from it.
int grid_spec_build(job_builder *job, nufft_grid_spec *spec, const nufft_grid_spec *given,
                    const void *input, void *output, error_record *error);

#endif
