// Moves one job's arrays to and from a daemon, by the quickest way that the connection has. Knows
// no operator. A transfer belongs to the calling thread.
#ifndef NUFFT_CLIENT_LIB_REMOTE_TRANSFER_H
#define NUFFT_CLIENT_LIB_REMOTE_TRANSFER_H

#include "client/lib/remote/exchange.h"

// Index 0 of the pairs is for inputs, and 1 for outputs.
typedef struct transfer {
  exchange *exchange;
  const job *job;
  proto_channel channel;
  int64_t credit;
  int64_t moved[JOB_MAX_ARRAYS];
  const char *in_ring[JOB_MAX_ARRAYS]; // where an output will lie whole in the ring
  int64_t chunks_moved[2];
  int64_t total_bytes[2], moved_bytes[2]; // but for arrays that are shared as they are
  bool shares_output;                     // the daemon writes to the caller's own memory
} transfer;

// Completes the request from the job, and sends it with whatever fits.
int transfer_start(transfer *transfer, exchange *exchange, const job *job, proto_message *request);

// As many as the credit allows.
int transfer_send_chunks(transfer *transfer);

// These take the exchange's last message: a chunk, and the `done` of a job that succeeded.
int transfer_take_chunk(transfer *transfer);
int transfer_finish(transfer *transfer);

#endif
