// Asks which of this build's code the current GPU runs. Any thread may ask.
#ifndef NUFFT_CORE_CUDA_RUNTIME_PROBE_H
#define NUFFT_CORE_CUDA_RUNTIME_PROBE_H

#include <cuda_runtime_api.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// Fails if there is no code for it. `overlapping` is that of cuda_queue.
cudaError_t probe_kernels(bool *overlapping);

#ifdef __cplusplus
}
#endif
#endif
