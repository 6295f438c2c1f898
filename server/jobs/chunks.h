// Chunks that wait to be written to the device, or to be sent. A list belongs to one thread at a
// time, and starts as zeros.
#ifndef NUFFT_SERVER_JOBS_CHUNKS_H
#define NUFFT_SERVER_JOBS_CHUNKS_H

#include "proto/message.h"

#include <zmq.h>

// As many whole chunks as the credit allows, and the shorter last chunk of each array.
enum { CHUNK_LIST_CAPACITY = PROTO_CREDIT_CHUNKS + JOB_MAX_ARRAYS };

typedef struct chunk {
  int array;
  int64_t offset, bytes;
} chunk;

typedef struct chunk_list {
  int count;
  chunk chunks[CHUNK_LIST_CAPACITY];
  zmq_msg_t frames[CHUNK_LIST_CAPACITY]; // empty for a chunk in a ring
} chunk_list;

// Takes the frame's bytes, and leaves it empty. `frame` is NULL for a chunk in a ring.
void chunk_list_add(chunk_list *list, chunk chunk, zmq_msg_t *frame);

// Moves all of `from` to the end of `to`.
void chunk_list_take(chunk_list *to, chunk_list *from);
void chunk_list_clear(chunk_list *list);

#endif
