// The solver's arithmetic on the CPU. Any thread may use it.
#ifndef NUFFT_CORE_CPU_VECTORS_H
#define NUFFT_CORE_CPU_VECTORS_H

#include "core/solver/vectors.h"

extern const vector_stages cpu_vector_stages;

#endif
