// This folder is compiled once for each precision and instruction set. The build defines
// VARIANT_NAME, VARIANT_SINGLE, VARIANT_UNROLLED and VECTOR_BYTES; this header turns them into
// types and names. Nothing here holds state. routines.h describes the routines.
#ifndef NUFFT_CORE_CPU_NUFFT_GENERIC_VARIANT_H
#define NUFFT_CORE_CPU_NUFFT_GENERIC_VARIANT_H

#include "core/cpu/nufft/points.h"
#include "core/cpu/nufft/spectrum.h"
#include "core/cpu/runtime/threads.h"

#define VARIANT_PASTE(name, variant) cpu_##name##_##variant
#define VARIANT_EXPAND(name, variant) VARIANT_PASTE(name, variant)
#define VARIANT(name) VARIANT_EXPAND(name, VARIANT_NAME)

// For functions that must be compiled again for each constant argument.
#define SPECIALISED static inline __attribute__((always_inline))

#if VARIANT_UNROLLED
#define VARIANT_PRAGMA(text) _Pragma(#text)
#define UNROLL(times) VARIANT_PRAGMA(GCC unroll times)
#else
#define UNROLL(times)
#endif

#if VARIANT_SINGLE
typedef float real;
#else
typedef double real;
#endif

bool VARIANT(bound)(const void *coordinates, int64_t begin, int64_t end, double limit,
                    double *lowest, double *highest);
bool VARIANT(count)(const point_run *run);
bool VARIANT(scatter)(const point_run *run);
int32_t VARIANT(most_additions)(const cpu_points *points, const cpu_chunk *chunk, int32_t *counts);
void VARIANT(spread)(const chunk_work *work);
void VARIANT(commit)(const chunk_work *work, int index, void *carry);
void VARIANT(interpolate)(const chunk_work *work);
void VARIANT(direct_sum)(const struct direct_sum_work *work);
void VARIANT(butterflies)(const radix_plan *plan, void *buffer);
void VARIANT(fft_block)(const fft_pass *pass, int64_t index, void *buffer);
void VARIANT(deconvolve)(const kernel_series *transform, int64_t cells, int64_t begin, int64_t end,
                         void *deconvolution);

#endif
