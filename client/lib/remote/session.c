#include "client/lib/remote/session.h"

#include "client/lib/process.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <zmq.h>

struct session {
  session *next;
  char endpoint[ENDPOINT_BYTES];
  char token[PROTO_SESSION_DIGITS + 1];
  unsigned generation;
  void *context;
  atomic_bool answered;
  atomic_int sharing_connections; // that are open, idle or not
  connection *idle;               // under the process lock
  notice *_Atomic notices;        // changed under the process lock
};

// Under the process lock. A child keeps its parent's entries but leaves them alone: their I/O
// threads did not survive the fork, and their descriptors are still the parent's connections.
static session *sessions;

// `sibling` is a session of this generation, whose context is shared, or NULL.
static int add_session(const char *endpoint, const session *sibling, error_record *error) {
  unsigned char random[PROTO_SESSION_DIGITS / 2];
  session *added = calloc(1, sizeof *added);
  if (added && getentropy(random, sizeof random) == 0)
    added->context = sibling ? sibling->context : zmq_ctx_new();
  if (!added || !added->context) {
    error_set(error, NUFFT_ERROR_CONNECTION, "cannot start a session with %s: %s", endpoint,
              strerror(errno));
    free(added);
    return NUFFT_ERROR_CONNECTION;
  }
  for (size_t i = 0; i < sizeof random; i++) snprintf(added->token + 2 * i, 3, "%02x", random[i]);
  snprintf(added->endpoint, sizeof added->endpoint, "%s", endpoint);
  added->generation = process_generation();
  added->next = sessions;
  sessions = added;
  return NUFFT_OK;
}

int session_find(const char *endpoint, session **found, error_record *error) {
  process_lock();
  session *entry = sessions, *sibling = NULL;
  for (; entry; entry = entry->next) {
    if (session_is_inherited(entry)) continue;
    if (strcmp(entry->endpoint, endpoint) == 0) break;
    sibling = entry;
  }
  int status = entry ? NUFFT_OK : add_session(endpoint, sibling, error);
  if (!status) *found = entry ? entry : sessions;
  process_unlock();
  return status;
}

const char *session_endpoint(const session *session) { return session->endpoint; }

const char *session_token(const session *session) { return session->token; }

bool session_is_inherited(const session *session) {
  return session->generation != process_generation();
}

session *session_next(const session *previous) {
  process_lock();
  session *next = previous ? previous->next : sessions;
  process_unlock();
  while (next && session_is_inherited(next)) next = next->next;
  return next;
}

void session_note_answer(session *session) { session->answered = true; }

bool session_was_answered(const session *session) { return session->answered; }

static int open_connection(session *session, connection **opened, bool *absent,
                           error_record *error) {
  const char *endpoint = session->endpoint;
  if (!endpoint_path(endpoint)) return zeromq_open(session->context, endpoint, opened, error);
  // ZeroMQ would retry in silence. A daemon that has this socket has had its local one for longer.
  int cause = endpoint_probe(endpoint);
  if (!cause) {
    cause = local_socket_open(endpoint, opened);
    if (cause == ENOENT && !endpoint_probe(endpoint))
      return zeromq_open(session->context, endpoint, opened, error);
  }
  // A new socket is its owner's alone for a moment, until it is opened to the group.
  *absent = session->answered &&
            (cause == ENOENT || cause == ECONNREFUSED || cause == EAGAIN || cause == EACCES);
  return cause ? endpoint_explain(endpoint, cause, error) : NUFFT_OK;
}

static connection *take_idle(session *session) {
  process_lock();
  connection *idle = session->idle;
  if (idle) session->idle = idle->next;
  process_unlock();
  return idle;
}

connection *session_borrow_idle(session *session) {
  connection *idle = NULL;
  for (error_record closed; (idle = take_idle(session)) && idle->transport->check(idle, &closed);)
    session_discard(session, idle);
  return idle;
}

int session_borrow(session *session, connection **borrowed, bool *absent, error_record *error) {
  *borrowed = session_borrow_idle(session);
  if (*borrowed) return NUFFT_OK;
  int status = open_connection(session, borrowed, absent, error);
  if (*borrowed) session->sharing_connections += (*borrowed)->shares_memory;
  return status;
}

void session_return(session *session, connection *connection) {
  process_lock();
  connection->next = session->idle;
  session->idle = connection;
  process_unlock();
}

void session_discard(session *session, connection *connection) {
  session->sharing_connections -= connection->shares_memory;
  connection->transport->close(connection);
}

bool session_shares_memory(const session *session) { return session->sharing_connections > 0; }

void session_add_notice(session *session, notice *notice) {
  process_lock();
  notice->next = session->notices;
  session->notices = notice;
  process_unlock();
}

notice *session_take_notice(session *session) {
  if (!session_has_notices(session)) return NULL;
  process_lock();
  notice *taken = session->notices;
  if (taken) session->notices = taken->next;
  process_unlock();
  return taken;
}

bool session_has_notices(const session *session) { return session->notices != NULL; }
