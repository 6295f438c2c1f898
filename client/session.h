// This process's standing with one daemon: a random token that owns its handles there, and a pool
// of connections. Sessions last until the process ends, and any thread may use one.
#ifndef NUFFT_CLIENT_SESSION_H
#define NUFFT_CLIENT_SESSION_H

#include "core/job/error.h"

#include <stdint.h>

typedef struct session session;

// Belongs to one call, from session_borrow until session_return or session_discard.
typedef struct connection {
  struct connection *next;
  void *socket; // a DEALER that accepts messages only while it is connected
  int64_t last_id;
} connection;

// `endpoint` has passed endpoint_check. Does not connect.
int session_find(const char *endpoint, session **found, job_error *error);

const char *session_endpoint(const session *session);
const char *session_token(const session *session);

// True if it was opened before a fork, and so belongs to the parent. It must not be borrowed from.
bool session_is_inherited(const session *session);

// True once a connection has been returned, which shows that the daemon was there.
bool session_was_answered(const session *session);

int session_borrow(session *session, connection **borrowed, job_error *error);
void session_return(session *session, connection *connection);

// Closes a connection that failed, along with whatever it has not sent.
void session_discard(connection *connection);

#endif
