// The engine works in a GPU's primary context, which it shares with the host program. These
// functions make it current, notice when the program has reset it, and order our work with that of
// a program that has a context of its own. Any thread may call them.
#ifndef NUFFT_CORE_CUDA_RUNTIME_CONTEXT_H
#define NUFFT_CORE_CUDA_RUNTIME_CONTEXT_H

#include "core/engine/backend.h"

// These are columns of `backend`, which describes them.
int cuda_enter(backend_call *call);
void cuda_leave(const backend_call *call);

#endif
