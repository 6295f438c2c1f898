#include "core/engine/context.h"

#include "core/base/pool.h"

static int draw(const backend_call *call, int64_t bytes, void **memory) {
  nufft_engine *engine = call->engine;
  int64_t before = engine->memory_bytes;
  do {
    if (before + bytes > engine->memory_limit)
      return error_past_limit(
          call->error, NUFFT_ERROR_MEMORY, "", engine->memory_limit,
          "the job needs %s more memory on %s, where %s is in use and the limit is %s",
          format_bytes((double)bytes).text, engine->name, format_bytes((double)before).text,
          format_bytes((double)engine->memory_limit).text);
  } while (!atomic_compare_exchange_weak(&engine->memory_bytes, &before, before + bytes));
  int status = engine->backend->allocate(call, bytes, memory);
  if (status) {
    engine->memory_bytes -= bytes;
    return status;
  }
  int64_t peak = engine->memory_peak;
  while (peak < before + bytes &&
         !atomic_compare_exchange_weak(&engine->memory_peak, &peak, before + bytes)) {
  }
  return NUFFT_OK;
}

static int allocate(const backend_call *call, int64_t bytes, void **memory) {
  *memory = NULL;
  if (bytes == 0) return NUFFT_OK;
  int status = draw(call, bytes, memory);
  // Idle plans give way to a job, unless it could never fit.
  if (status == NUFFT_ERROR_MEMORY && bytes <= call->engine->memory_limit &&
      cache_evict_idle(call->engine->cache, call))
    status = draw(call, bytes, memory);
  return status;
}

static void release(const backend_call *call, void *memory, int64_t bytes) {
  if (!memory) return;
  call->engine->backend->release(call, memory, bytes);
  call->engine->memory_bytes -= bytes;
}

int context_enter(context *context, nufft_engine *engine, void *stream, error_record *error) {
  context->call = (backend_call){.device = engine->device,
                                 .stream = stream,
                                 .error = error ? error : &context->unread,
                                 .allocate = allocate,
                                 .release = release,
                                 .engine = engine};
  int status = engine->backend->enter ? engine->backend->enter(&context->call) : NUFFT_OK;
  context->lost = status == NUFFT_ERROR_LOST;
  return status;
}

int context_enter_job(context *context, nufft_engine *engine, void *stream, const job *job,
                      error_record *error) {
  pool_limit(job->threads);
  return context_enter(context, engine, stream, error);
}

void context_leave(const context *context) {
  pool_limit(0);
  const backend_call *call = &context->call;
  const backend *backend = call->engine->backend;
  // A lost engine will run no other job, so it keeps nothing for one.
  if (context->lost) {
    cache_evict_idle(call->engine->cache, call);
    backend->trim(call);
  }
  if (backend->leave) backend->leave(call);
}
