// The pruned FFT: one pass over the lines of each axis, which also pads or crops that axis and
// corrects it for the kernel. Only lines that hold wanted modes are transformed, so it moves about
// half the bytes of a whole FFT and a separate correction. A line must fit in shared memory.
#ifndef NUFFT_CORE_CUDA_LINES_H
#define NUFFT_CORE_CUDA_LINES_H

#include "core/nufft/stages.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { LINE_MAX_STAGES = 4, LINE_MAX_RADIX = 16 };

// One axis. Its tables are on the device.
typedef struct line_plan {
  int32_t cells, modes;
  int stages, radices[LINE_MAX_STAGES];
  void *corrections; // reals, by |mode|
  void *twiddles;    // complex: for each stage but the last, [output][butterfly in its span]
  int32_t *finals;   // where each of the last stage's butterflies starts in a line
} line_plan;

// An array of [outer][cells or modes][inner] values, transformed along its middle axis.
typedef struct line_pass {
  line_plan plan;
  bool single, analysing, fft_order;
  int sign;
  int64_t outer, inner;
  int lines; // that a block takes; a power of two
  int threads, shared_limit;
  const void *input;
  void *output;
} line_pass;

// After the first stage a line is `radices[0]` separate parts. An odd pitch puts them in different
// banks.
NUFFT_SHARED int32_t line_pitch(const line_plan *plan) {
  return plan->cells / plan->radices[0] | 1;
}

NUFFT_SHARED int64_t line_shared_bytes(const line_plan *plan, bool single) {
  return (int64_t)line_pitch(plan) * plan->radices[0] * stage_complex_bytes(single);
}

cudaError_t lines_transform(const line_pass *pass, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
