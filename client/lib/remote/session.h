// This process's session with one daemon: a random token that owns its handles there, and a pool
// of connections. Sessions last until the process ends, and any thread may use one.
#ifndef NUFFT_CLIENT_LIB_REMOTE_SESSION_H
#define NUFFT_CLIENT_LIB_REMOTE_SESSION_H

#include "client/lib/remote/connection.h"
#include "proto/endpoint.h"

typedef struct session session;

// `endpoint` has passed endpoint_check. Does not connect.
int session_find(const char *endpoint, session **found, error_record *error);

const char *session_endpoint(const session *session);
const char *session_token(const session *session);

// True if it was opened before a fork, and so belongs to the parent. It must not be borrowed from.
bool session_is_inherited(const session *session);

// The sessions of this process, from NULL to NULL.
session *session_next(const session *previous);

// Only a daemon that has answered before is worth waiting for.
void session_note_answer(session *session);
bool session_was_answered(const session *session);

// A connection that fails is closed, not returned. `*absent` is set if a local daemon that has
// answered before is not there now, and so may be restarting.
int session_borrow(session *session, connection **borrowed, bool *absent, error_record *error);
void session_return(session *session, connection *connection);

#endif
