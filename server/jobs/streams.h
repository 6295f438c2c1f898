// Each job has a stream to itself, so that waiting for one job never waits for another. The pool
// keeps the streams between jobs. Any thread may take one.
#ifndef NUFFT_SERVER_JOBS_STREAMS_H
#define NUFFT_SERVER_JOBS_STREAMS_H

#include "core/engine/engine.h"

#include <pthread.h>

typedef struct pooled_stream {
  struct pooled_stream *next;
  bool urgent;
  void *handle; // the engine's
} pooled_stream;

typedef struct stream_pool {
  nufft_engine *engine;
  pthread_mutex_t mutex;
  pooled_stream *idle[2]; // by urgency
} stream_pool;

void stream_pool_init(stream_pool *pool, nufft_engine *engine);

// Every stream must have been returned.
void stream_pool_clear(stream_pool *pool);

int stream_pool_take(stream_pool *pool, bool urgent, pooled_stream **taken, error_record *error);
void stream_pool_return(stream_pool *pool, pooled_stream *stream);

#endif
