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

// A connection that fails is discarded, not returned. `*absent` is set if a local daemon that has
// answered before is not there now, and so may be restarting.
int session_borrow(session *session, connection **borrowed, bool *absent, error_record *error);
// NULL if none is idle; it opens none.
connection *session_borrow_idle(session *session);
void session_return(session *session, connection *connection);
void session_discard(session *session, connection *connection);

// Tells the daemon to let go of a handle or a segment. It has no answer, so any connection can
// carry it, and it waits in the session until one does.
typedef struct notice {
  struct notice *next;
  proto_kind kind; // PROTO_RELEASE or PROTO_UNSHARE
  int64_t epoch, number;
} notice;

// A notice comes from malloc, and belongs to the session while it waits. Taking gives NULL if none
// does.
void session_add_notice(session *session, notice *notice);
notice *session_take_notice(session *session);
bool session_has_notices(const session *session);

// False if the daemon can have none of this process's segments.
bool session_shares_memory(const session *session);

#endif
