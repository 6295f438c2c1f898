// CUDA's results as our errors, for host code and launchers alike. Any thread may use it.
#ifndef NUFFT_CORE_CUDA_RUNTIME_RESULT_H
#define NUFFT_CORE_CUDA_RUNTIME_RESULT_H

#include "core/engine/backend.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

// Turns a CUDA result into a status. `doing` completes "CUDA failed while ...".
int cuda_check(const backend_call *call, cudaError_t result, const char *doing);

#ifdef __cplusplus
}
#endif
#endif
