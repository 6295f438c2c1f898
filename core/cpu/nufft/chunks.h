// Cuts sorted points into chunks, and orders those so that spreading sums in one fixed order
// whatever the number of threads. Used by one thread, while it makes a point set.
#ifndef NUFFT_CORE_CPU_NUFFT_CHUNKS_H
#define NUFFT_CORE_CPU_NUFFT_CHUNKS_H

#include "core/cpu/nufft/points.h"

// Appends the chunks of a segment that starts at record `begin`, and whose tiles end at `ends`.
void chunks_append(cpu_points *points, int64_t begin, const int32_t *ends);

// Once all are appended and their records written: orders each chunk's points, and finds where
// sums need compensation.
int chunks_finish(const backend_call *call, cpu_points *points);

#endif
