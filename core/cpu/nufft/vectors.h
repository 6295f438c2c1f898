// Arithmetic on stacks of vectors, on the CPU. Any thread may use it.
#ifndef NUFFT_CORE_CPU_NUFFT_VECTORS_H
#define NUFFT_CORE_CPU_NUFFT_VECTORS_H

#include "core/operators/nufft/vectors.h"

extern const vector_stages cpu_vector_stages;

#endif
