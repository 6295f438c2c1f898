// Opening a GPU: what it can do, and what the back end keeps on it. Thread-safe.
#ifndef NUFFT_CORE_CUDA_RUNTIME_OPEN_H
#define NUFFT_CORE_CUDA_RUNTIME_OPEN_H

#include "core/engine/backend.h"

// These are columns of `backend`, which describes them.
int cuda_open(int ordinal, void **opened, backend_info *info, error_record *error);
void cuda_close(void *opened);

#endif
