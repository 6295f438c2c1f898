// The CUDA back end's table of arithmetic on vectors.
#include "core/cuda/linop/vectors.h"
#include "core/cuda/runtime/device.h"

static int run(const backend_call *call, const vector_work *work) {
  return cuda_check(call, vectors_run(work, call->stream), "combining vectors");
}

static int sum(const backend_call *call, const vector_work *work, vector_sum sum, double *sums) {
  return cuda_check(call, vectors_sum(work, sum, sums, call->stream), "summing vectors");
}

static int raise_peaks(const backend_call *call, const vector_work *work) {
  return cuda_check(call, vectors_raise_peaks(work, call->stream), "measuring vectors");
}

const vector_stages cuda_vector_stages = {.run = run, .sum = sum, .raise_peaks = raise_peaks};
