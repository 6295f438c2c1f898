// Sessions and their handles. A session is one user's token, and is what the daemon's reports call
// a client. It lasts while a connection uses it, and only it can reach its handles and segments.
// All of this belongs to the socket thread.
#ifndef NUFFT_SERVER_SESSIONS_H
#define NUFFT_SERVER_SESSIONS_H

#include "server/holdings.h"

typedef struct session {
  TAILQ_ENTRY(session) link;
  int64_t number;
  char token[sizeof((proto_message *)0)->session]; // empty for a connection that has named none
  wire_sender founder;
  user *user;
  int connections;
  shelf handles, segments;
  int64_t jobs_done;
  double last_heard;
} session;

typedef struct handle {
  holding holding;
  job job; // that made the state
  nufft_state *state;
} handle;

// Puts a connection into the token's session, unless `*joined` says that it is there already. With
// an empty token, it stays where it is or gets a session to itself.
int session_join(service *service, user *user, const wire_sender *sender, const char *token,
                 session **joined, error_record *error);

// The last connection to leave releases all that the session holds. Accepts NULL.
void session_leave(service *service, session *session);

// A handle with no state, for a bind job to fill. The caller is its one holder.
int handle_create(service *service, user *user, const job *job, handle **made, error_record *error);

// Makes the caller a holder of the handle that the request names.
int handle_acquire(const service *service, const session *session, const proto_message *request,
                   handle **found, error_record *error);

// Charges for what an apply job may leave in the state of a handle that the session has.
int handle_charge(session *session, handle *handle, const job *job, error_record *error);

#endif
