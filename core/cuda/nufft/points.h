// The CUDA back end's point sets. These are columns of nufft_stages, which describes them.
#ifndef NUFFT_CORE_CUDA_NUFFT_POINTS_H
#define NUFFT_CORE_CUDA_NUFFT_POINTS_H

#include "core/operators/nufft/stages.h"

int cuda_points_measure(const backend_call *call, const points_shape *shape,
                        const void *const coordinates[3], points_bounds *bounds);
int cuda_points_create(const backend_call *call, const points_layout *layout,
                       const void *const coordinates[3], void **result, points_fault *fault);
void cuda_points_destroy(const backend_call *call, void *opened);
const char *cuda_points_method(const void *opened);
int cuda_points_prepare(const backend_call *call, void *opened, bool interpolating);
int64_t cuda_points_scratch(const void *opened, int64_t vectors);
int cuda_spread(const backend_call *call, const void *opened, const stage_arguments *arguments);
int cuda_interpolate(const backend_call *call, const void *opened,
                     const stage_arguments *arguments);

#endif
