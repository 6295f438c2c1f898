// Sessions and their handles. A session is one user's token; it lasts while a connection uses it,
// and only it can reach its handles. All of this belongs to the socket thread.
#ifndef NUFFT_SERVER_SESSIONS_H
#define NUFFT_SERVER_SESSIONS_H

#include "core/engine.h"
#include "server/scheduler.h"
#include "server/wire.h"

typedef struct session session;

typedef struct session_table {
  scheduler *scheduler; // destroys states, which may take a while
  int64_t epoch; // random, so that a handle from before a restart is never taken for a new one
  int64_t last_handle, handle_count, session_count;
  session *sessions;
} session_table;

typedef struct handle {
  work disposal; // once collected, the handle is freed with handle_collect
  session_table *table;
  int64_t number;
  int users; // its session, and each job that uses it
  job job;   // that made the state
  nufft_state *state;
} handle;

// Puts a connection into the token's session, unless `*joined` says that it is there already.
int session_join(session_table *table, const wire_sender *sender, const char *token,
                 session **joined, job_error *error);

// The last connection to leave releases every handle. Accepts NULL.
void session_leave(session_table *table, session *session);

// A handle with no state, for a bind job to fill. The caller is its one user. NULL without memory.
handle *handle_create(session_table *table, const job *job);

// The session becomes a user too, and can find it.
int handle_publish(handle *handle, session *session, job_error *error);

// Adds the caller as a user.
int handle_acquire(session_table *table, session *session, const proto_message *request,
                   handle **found, job_error *error);

// Ends the session's use.
void handle_withdraw(handle *handle, session *session);

// Ends the caller's use. Accepts NULL.
void handle_drop(handle *handle);

// Frees the handle and returns true, if this collected work is a handle's disposal.
bool handle_collect(work *work);

#endif
