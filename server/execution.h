// The device's side of one job: allocate its arrays, write its inputs as they arrive, run its task
// and read its outputs back. Knows no operator and no socket.
//
// It belongs to the scheduler from submission to collection, and otherwise to the socket thread.
// Only `cancelled` and `progress` may be touched at any time, and the job's shapes read.
#ifndef NUFFT_SERVER_EXECUTION_H
#define NUFFT_SERVER_EXECUTION_H

#include "proto/message.h"
#include "server/scheduler.h"
#include "server/streams.h"

#include <stdatomic.h>
#include <zmq.h>

// One credit window of whole chunks, and the shorter last chunk of each array.
enum { CHUNK_LIST_CAPACITY = PROTO_WINDOW_BYTES / PROTO_CHUNK_BYTES + JOB_MAX_ARRAYS };

typedef struct chunk_list {
  int count;
  int arrays[CHUNK_LIST_CAPACITY];
  int64_t offsets[CHUNK_LIST_CAPACITY];
  zmq_msg_t frames[CHUNK_LIST_CAPACITY];
} chunk_list;

// Takes the frame's bytes, and leaves it empty.
void chunk_list_add(chunk_list *list, int array, int64_t offset, zmq_msg_t *frame);
void chunk_list_clear(chunk_list *list);

typedef enum execution_stage {
  EXECUTION_RECEIVING,
  EXECUTION_RUNNING,
  EXECUTION_SENDING,
  EXECUTION_FINISHED, // it holds nothing on the device, but for the state that a bind job made
} execution_stage;

typedef struct execution {
  work work;
  stream_pool *streams;
  job job;
  nufft_state *state; // an apply job borrows it; a bind job that succeeds leaves it here
  bool urgent;
  atomic_bool cancelled;
  _Atomic double progress;

  execution_stage stage;
  chunk_list incoming; // checked chunks, to be written
  chunk_list outgoing; // to be sent: chunks, or each output whole if they fit one message
  int64_t credit;      // for outgoing chunks
  int64_t moved[JOB_MAX_ARRAYS];
  stream_lease *lease;
  nufft_task *task;
  double compute_seconds;
  int status;
  job_error error;
} execution;

// `job` is checked, and is copied.
void execution_init(execution *execution, stream_pool *streams, const job *job, nufft_state *state,
                    const void *client);

// Where its next step runs; LANE_NONE if it is finished, or must wait for the client.
lane execution_lane(const execution *execution);

#endif
