#include "server/jobs/streams.h"

#include <stdlib.h>

void stream_pool_init(stream_pool *pool, nufft_engine *engine) {
  *pool = (stream_pool){.engine = engine, .mutex = PTHREAD_MUTEX_INITIALIZER};
}

static pooled_stream *take_idle(stream_pool *pool, bool urgent) {
  pthread_mutex_lock(&pool->mutex);
  pooled_stream *stream = pool->idle[urgent];
  if (stream) pool->idle[urgent] = stream->next;
  pthread_mutex_unlock(&pool->mutex);
  return stream;
}

void stream_pool_clear(stream_pool *pool) {
  for (pooled_stream *stream;
       (stream = take_idle(pool, false)) || (stream = take_idle(pool, true));) {
    nufft_engine_stream_destroy(pool->engine, stream->handle);
    free(stream);
  }
}

int stream_pool_take(stream_pool *pool, bool urgent, pooled_stream **taken, error_record *error) {
  *taken = take_idle(pool, urgent);
  if (*taken) return NUFFT_OK;
  pooled_stream *stream = calloc(1, sizeof *stream);
  if (!stream) return error_raise(error, NUFFT_ERROR_MEMORY, "the server has no host memory left");
  stream->urgent = urgent;
  int status = nufft_engine_stream_create(pool->engine, urgent, &stream->handle, error);
  if (status)
    free(stream);
  else
    *taken = stream;
  return status;
}

void stream_pool_return(stream_pool *pool, pooled_stream *stream) {
  pthread_mutex_lock(&pool->mutex);
  stream->next = pool->idle[stream->urgent];
  pool->idle[stream->urgent] = stream;
  pthread_mutex_unlock(&pool->mutex);
}
