#include "core/operators/linop/stack.h"

#include "core/base/integers.h"

#include <string.h>

static int download(const backend_call *call, void *to, const void *from, int64_t bytes) {
  int status = call->engine->backend->copy(call, to, from, bytes);
  return status ? status : call->engine->backend->stream_wait(call);
}

int stack_sum(const backend_call *call, const vector_work *work, vector_sum sum,
              stack_scalars scalars) {
  int64_t parts = vector_parts(work->count), bytes = work->rows * parts * (int64_t)sizeof(double);
  int status = call->engine->backend->vectors->sum(call, work, sum, scalars.resident);
  if (!status) status = download(call, scalars.host, scalars.resident, bytes);
  for (int64_t row = 0; row < work->rows && !status; row++) {
    double total = 0;
    for (int64_t part = 0; part < parts; part++) total += scalars.host[row * parts + part];
    scalars.host[row] = total;
  }
  return status;
}

int stack_combine(const backend_call *call, vector_work work, stack_scalars scalars) {
  int64_t bytes = work.rows * (int64_t)sizeof *work.pairs;
  work.operation = VECTOR_COMBINE;
  if (work.rows <= VECTOR_PAIRS) {
    memcpy(work.pairs, scalars.host, bytes);
    return stack_run(call, &work);
  }
  work.resident_pairs = scalars.resident;
  int status = call->engine->backend->copy(call, scalars.resident, scalars.host, bytes);
  return status ? status : stack_run(call, &work);
}

int stack_find_peaks(const backend_call *call, const vector_work *work, int32_t *copy) {
  const backend *backend = call->engine->backend;
  int64_t bytes = work->rows / larger(1, work->coils) * (int64_t)sizeof *work->peaks;
  int status = backend->clear(call, work->peaks, bytes);
  if (!status) status = backend->vectors->raise_peaks(call, work);
  return status || !copy ? status : download(call, copy, work->peaks, bytes);
}
