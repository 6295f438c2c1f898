// One request's messages, on a borrowed connection: sending, receiving, pinging and giving up.
// An exchange belongs to the calling thread.
#ifndef NUFFT_CLIENT_EXCHANGE_H
#define NUFFT_CLIENT_EXCHANGE_H

#include "client/session.h"
#include "proto/message.h"

#include <zmq.h>

typedef struct exchange {
  session *session;
  connection *connection;
  job_error *error;
  double patience; // the seconds of silence to bear
  int silent_ticks;
  bool settled; // set by the user once the daemon owes nothing, so the connection can be reused
  // The last message received.
  proto_message reply;
  int frame_count;
  zmq_msg_t frames[JOB_MAX_ARRAYS];
} exchange;

typedef struct exchange_frame {
  const void *data;
  int64_t bytes;
} exchange_frame;

// On success, exchange_close must follow.
int exchange_open(exchange *exchange, session *session, job_error *error);
void exchange_close(exchange *exchange);

// Fills in the id and the session. The frames are copied, so ZeroMQ keeps no pointer to them.
int exchange_send(exchange *exchange, proto_message *message, const exchange_frame *frames,
                  int frame_count);

// Waits a tenth of a second at most for a message about this request, and says whether one came.
int exchange_receive(exchange *exchange, bool *received);

#endif
