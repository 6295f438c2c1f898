// Requests on a borrowed connection, one after another: sending, receiving, pinging and giving up.
// An exchange belongs to the calling thread.
#ifndef NUFFT_CLIENT_LIB_REMOTE_EXCHANGE_H
#define NUFFT_CLIENT_LIB_REMOTE_EXCHANGE_H

#include "client/lib/remote/session.h"

typedef struct exchange {
  session *session;
  connection *connection;
  error_record *error;
  int64_t id;     // of the current request
  double timeout; // the seconds of silence after which it gives up
  int silent_ticks;
  bool finished;     // the daemon owes nothing, so the connection can be reused
  bool turned_away;  // its first request was past a limit, so the connection is not reused
  bool absent;       // it could not be opened, because a daemon that was there is not
  proto_retry retry; // after an error
  // The last message received.
  proto_message reply;
  received_message message;
} exchange;

// On success, exchange_close must follow.
int exchange_open(exchange *exchange, session *session, error_record *error);
void exchange_close(exchange *exchange);

// These fill in the id and the session. The first starts a new request. `attachment` may be NULL.
int exchange_request(exchange *exchange, proto_message *request, const attachment *attachment);
int exchange_send(exchange *exchange, proto_message *message, const attachment *attachment);

// Waits a tenth of a second at most for a message about this request, and says whether one came. A
// `done` finishes the exchange and, but for the tolerance warning, its status is returned.
int exchange_receive(exchange *exchange, bool *received);

// Makes a request, and waits for its `done`.
int exchange_ask(exchange *exchange, proto_message *request, const attachment *attachment);

// Sends a notice on an idle connection, or leaves it to the next exchange that can send. It opens
// no connection, so it never waits for a daemon that has gone.
void exchange_notify(session *session, notice notice);

// Fails because the daemon broke the protocol. `fault` completes "the server ...".
int exchange_refuse(exchange *exchange, const char *fault);

#endif
