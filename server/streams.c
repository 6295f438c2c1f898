#include "server/streams.h"

#include <stdlib.h>

void stream_pool_init(stream_pool *pool, nufft_engine *engine) {
  *pool = (stream_pool){.engine = engine, .mutex = PTHREAD_MUTEX_INITIALIZER};
}

static stream_lease *take_idle(stream_pool *pool, bool urgent) {
  pthread_mutex_lock(&pool->mutex);
  stream_lease *lease = pool->idle[urgent];
  if (lease) pool->idle[urgent] = lease->next;
  pthread_mutex_unlock(&pool->mutex);
  return lease;
}

void stream_pool_clear(stream_pool *pool) {
  for (stream_lease *lease; (lease = take_idle(pool, false)) || (lease = take_idle(pool, true));) {
    nufft_engine_stream_destroy(pool->engine, lease->stream);
    free(lease);
  }
}

int stream_pool_lease(stream_pool *pool, bool urgent, stream_lease **leased, error_record *error) {
  *leased = take_idle(pool, urgent);
  if (*leased) return NUFFT_OK;
  stream_lease *lease = calloc(1, sizeof *lease);
  if (!lease) return error_raise(error, NUFFT_ERROR_MEMORY, "the server has no host memory left");
  lease->urgent = urgent;
  int status = nufft_engine_stream_create(pool->engine, urgent, &lease->stream, error);
  if (status)
    free(lease);
  else
    *leased = lease;
  return status;
}

void stream_pool_return(stream_pool *pool, stream_lease *lease) {
  pthread_mutex_lock(&pool->mutex);
  lease->next = pool->idle[lease->urgent];
  pool->idle[lease->urgent] = lease;
  pthread_mutex_unlock(&pool->mutex);
}
