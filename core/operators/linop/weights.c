#include "core/operators/linop/weights.h"

#include "core/base/fork_lock.h"
#include "core/operators/linop/exponent.h"
#include "core/operators/linop/stack.h"

#include <stdlib.h>

// Over what every state keeps, and every `holders` and `fence`.
FORK_LOCK(weights)

int weights_create(const backend_call *call, const linop *op, int64_t bytes,
                   linop_weights **weights, operator_stepper **setup) {
  linop_weights *made = *weights = malloc(sizeof *made);
  if (!made) return error_no_host_memory(call->error);
  *made = (linop_weights){.bytes = bytes, .holders = 1};
  int status = call->allocate(call, bytes, &made->values);
  if (status || !op->methods->create_normal) return status;
  return op->methods->create_normal(call, op, made, &made->normal, setup);
}

int weights_load(const backend_call *call, const linop *op, linop_weights *weights,
                 const void *values, void *workspace, bool *valid) {
  *valid = true;
  if (!weights->values) return NUFFT_OK;
  vector_work work = {.single = op->single,
                      .rows = 1,
                      .count = op->range,
                      .reals = weights->values,
                      .peaks = workspace};
  int32_t peak = 0;
  int status = call->engine->backend->copy(call, weights->values, values, weights->bytes);
  if (!status) status = stack_find_peaks(call, &work, &peak);
  weights->exponent = exponent_clamp(exponent_of_peak(peak));
  *valid = peak != PEAK_INVALID;
  return status;
}

int weights_publish(const backend_call *call, const linop *op, linop_weights *weights,
                    bool replacing) {
  int status = call->engine->backend->stream_wait(call);
  if (status) return status;
  linop_weights *replaced = NULL;
  lock_weights();
  if (replacing || !*op->kept) {
    replaced = *op->kept;
    *op->kept = weights;
    weights->holders++;
  }
  unlock_weights();
  weights_drop(call, replaced);
  return NUFFT_OK;
}

linop_weights *weights_hold(const linop *op) {
  lock_weights();
  linop_weights *held = *op->kept;
  if (held) held->holders++;
  unlock_weights();
  return held;
}

// A holder lets go as soon as it has enqueued its work, and the last may be on another stream.
void weights_drop(const backend_call *call, linop_weights *weights) {
  if (!weights) return;
  const backend *backend = call->engine->backend;
  lock_weights();
  bool last = --weights->holders == 0;
  if (!last && backend->fence_record) backend->fence_record(call, &weights->fence);
  unlock_weights();
  if (!last) return;
  if (weights->fence) backend->fence_release(call, weights->fence);
  call->release(call, weights->values, weights->bytes);
  if (weights->normal) weights->normal->destroy(call, weights->normal);
  free(weights);
}

int weights_multiply(const backend_call *call, const linop *op, const linop_weights *weights,
                     int64_t vectors, void *stack) {
  if (!weights->values) return NUFFT_OK;
  return stack_run(call, &(vector_work){.operation = VECTOR_MULTIPLY,
                                        .single = op->single,
                                        .rows = vectors,
                                        .count = op->range,
                                        .input = stack,
                                        .output = stack,
                                        .reals = weights->values,
                                        .factor = exponent_power(-weights->exponent)});
}
