// This process's standing with one daemon: a random token that owns its handles there, and a pool
// of connections. Sessions last until the process ends, and any thread may use one.
#ifndef NUFFT_CLIENT_SESSION_H
#define NUFFT_CLIENT_SESSION_H

#include "client/connection.h"

typedef struct session session;

// `endpoint` has passed endpoint_check. Does not connect.
int session_find(const char *endpoint, session **found, job_error *error);

const char *session_endpoint(const session *session);
const char *session_token(const session *session);

// True if it was opened before a fork, and so belongs to the parent. It must not be borrowed from.
bool session_is_inherited(const session *session);

// True once a connection has been returned, which shows that the daemon was there.
bool session_was_answered(const session *session);

// A connection that fails is closed, not returned.
int session_borrow(session *session, connection **borrowed, job_error *error);
void session_return(session *session, connection *connection);

#endif
