// Small pieces that the files of this folder share.
#ifndef NUFFT_CORE_OPERATORS_SOLVER_COMMON_H
#define NUFFT_CORE_OPERATORS_SOLVER_COMMON_H

#include "core/base/integers.h"
#include "core/engine/context.h"
#include "core/job/job.h"
#include "core/operators/nufft/stages.h"
#include "core/operators/nufft/vectors.h"

// Adds a part to a workspace of `*total` bytes, and returns its offset.
static inline int64_t solver_reserve(int64_t *total, int64_t bytes) {
  int64_t offset = *total;
  *total += backend_align(bytes);
  return offset;
}

static inline const vector_stages *solver_stages(const backend_call *call) {
  return call->engine->backend->nufft->vectors;
}

static inline int solver_run(const backend_call *call, const vector_work *work) {
  return solver_stages(call)->run(call, work);
}

// NULL if the job has no such array.
static inline void *solver_data(const job *job, const char *name) {
  const job_array *array = job_find_array((struct job *)job, name);
  return array ? array->data : NULL;
}

#endif
