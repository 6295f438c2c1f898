// A job's arrays on the device, and the copies between them and the client's bytes, which lie in
// frames, in a ring, or whole in a segment. Knows no operator and no socket. A transfer belongs to
// one thread at a time. Its copies are only enqueued, until transfer_wait or transfer_close.
#ifndef NUFFT_SERVER_JOBS_TRANSFER_H
#define NUFFT_SERVER_JOBS_TRANSFER_H

#include "server/clients/segments.h"
#include "server/jobs/chunks.h"
#include "server/jobs/streams.h"

// Where a whole array lies; `segment` is NULL if it travels as chunks or in a frame.
typedef struct placement {
  segment *segment;
  int64_t offset;
} placement;

// Index 0 of the pairs is for inputs, and 1 for outputs.
typedef struct transfer {
  // These are set before it is opened.
  stream_pool *streams;
  job *job; // transfer_open points its arrays at the device
  placement placements[JOB_MAX_ARRAYS];
  segment *ring; // NULL for frames
  proto_channel channel;
  bool replies_whole; // the outputs are the frames of the reply

  chunk_list incoming; // checked chunks, to be written
  chunk_list outgoing; // to be sent: chunks, or each output whole
  int64_t credit;      // for outgoing chunks
  int64_t moved[JOB_MAX_ARRAYS];
  int64_t chunks_moved[2];
  pooled_stream *stream; // NULL unless it is open
  char *blocks[2];
  int64_t block_bytes[2];
} transfer;

// Allocates the outputs too, so that a job which cannot fit is refused before its inputs are sent.
int transfer_open(transfer *transfer, bool urgent, error_record *error);

// These each move a bounded number of bytes. Sending first frees the inputs.
int transfer_receive(transfer *transfer, error_record *error);
int transfer_send(transfer *transfer, error_record *error);

// True if the call would move anything.
bool transfer_can_receive(const transfer *transfer);
bool transfer_can_send(const transfer *transfer);

// How many of the job's arrays, from the first on, have had every byte moved.
int transfer_complete_arrays(const transfer *transfer);

// Of the inputs, or of the outputs.
int64_t transfer_moved_bytes(const transfer *transfer, bool outputs);

int transfer_wait(transfer *transfer, error_record *error);

// Frees the arrays, and waits. It does nothing unless it is open, and no other stream may be using
// the arrays.
int transfer_close(transfer *transfer, error_record *error);

#endif
