// Each job has a stream to itself, so that waiting for one job never waits for another. The pool
// keeps the streams between jobs. Any thread may lease one.
#ifndef NUFFT_SERVER_STREAMS_H
#define NUFFT_SERVER_STREAMS_H

#include "core/engine/engine.h"

#include <pthread.h>

typedef struct stream_lease {
  struct stream_lease *next;
  bool urgent;
  void *stream;
} stream_lease;

typedef struct stream_pool {
  nufft_engine *engine;
  pthread_mutex_t mutex;
  stream_lease *idle[2]; // by urgency
} stream_pool;

void stream_pool_init(stream_pool *pool, nufft_engine *engine);

// Every lease must have been returned.
void stream_pool_clear(stream_pool *pool);

int stream_pool_lease(stream_pool *pool, bool urgent, stream_lease **leased, error_record *error);
void stream_pool_return(stream_pool *pool, stream_lease *lease);

#endif
