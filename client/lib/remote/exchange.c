#include "client/lib/remote/exchange.h"

#include "core/base/clock.h"
#include "core/base/decimal.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Silence is counted in ticks spent waiting, so a client that was itself suspended loses no time.
enum { TICK_MILLISECONDS = 100, TICKS_PER_PING = 10 };

static const attachment nothing;

static const double default_timeout = 10;
// For reaching a daemon that has never answered, which is more likely absent than slow.
static const double first_timeout = 3;

static int read_timeout(double *timeout, error_record *error) {
  const char *text = getenv("NUFFT_TIMEOUT");
  *timeout = default_timeout;
  if (!text || !*text) return NUFFT_OK;
  char *end = NULL;
  *timeout = decimal_parse(text, &end);
  if (!*end && *timeout >= 0.5 && *timeout <= 1e6) return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_ARGUMENT,
                     "NUFFT_TIMEOUT is \"%.40s\", but must be from 0.5 to 1e6 seconds", text);
}

static int encode(const session *session, int64_t id, proto_message *message, proto_header *header,
                  error_record *error) {
  message->id = id;
  memcpy(message->session, session_token(session), sizeof message->session);
  return proto_encode(message, header, error);
}

// ---- Notices ----

// Does not block. False if the connection cannot take them all now.
static bool send_notices(session *session, connection *connection) {
  for (notice *next; (next = session_take_notice(session)); free(next)) {
    proto_message message = {.kind = next->kind, .epoch = next->epoch};
    *(next->kind == PROTO_RELEASE ? &message.handle : &message.segment) = next->number;
    proto_header header;
    error_record error;
    if (encode(session, ++connection->last_id, &message, &header, &error) ||
        connection->transport->send(connection, &header, &nothing)) {
      session_add_notice(session, next);
      return false;
    }
  }
  return true;
}

// A ZeroMQ connection that cannot send is down. The local socket is only ever full, so that is
// worth waiting for, up to `seconds`.
static void send_notices_on_idle(session *session, double seconds) {
  bool sent = true;
  // Again, since another thread may have added one while no connection was idle.
  for (connection *idle;
       sent && session_has_notices(session) && (idle = session_borrow_idle(session));) {
    double end = clock_seconds() + (idle->shares_memory ? seconds : 0);
    while (!(sent = send_notices(session, idle)) && clock_seconds() < end)
      idle->transport->wait(idle, true, TICK_MILLISECONDS);
    session_return(session, idle);
  }
}

void exchange_notify(session *session, notice notice) {
  struct notice *added = session_is_inherited(session) ? NULL : malloc(sizeof *added);
  if (!added) return;
  *added = notice;
  // If earlier ones still wait, so would this one, and a program may have thousands to come.
  double timeout = 0;
  error_record error;
  if (session_has_notices(session) || read_timeout(&timeout, &error)) timeout = 0;
  session_add_notice(session, added);
  send_notices_on_idle(session, timeout);
}

// ---- Requests ----

int exchange_open(exchange *exchange, session *session, error_record *error) {
  exchange->session = session;
  exchange->error = error;
  exchange->silent_ticks = exchange->message.frame_count = 0;
  exchange->finished = true;
  exchange->absent = exchange->turned_away = false;
  exchange->retry = PROTO_RETRY_NEVER;
  int status = read_timeout(&exchange->timeout, error);
  return status ? status : session_borrow(session, &exchange->connection, &exchange->absent, error);
}

static void close_frames(received_message *message) {
  while (message->frame_count > 0) zmq_msg_close(&message->frames[--message->frame_count]);
}

void exchange_close(exchange *exchange) {
  close_frames(&exchange->message);
  if (exchange->finished && !exchange->turned_away)
    session_return(exchange->session, exchange->connection);
  else
    session_discard(exchange->session, exchange->connection);
  send_notices_on_idle(exchange->session, 0);
}

int exchange_refuse(exchange *exchange, const char *fault) {
  return error_raise(exchange->error, NUFFT_ERROR_PROTOCOL, "the server at %s %s",
                     session_endpoint(exchange->session), fault);
}

static int fail_connection(exchange *exchange, int cause) {
  if (cause == EPIPE) exchange->retry = PROTO_RETRY_ONCE;
  return error_raise(exchange->error, NUFFT_ERROR_CONNECTION, "the connection to %s failed: %s",
                     session_endpoint(exchange->session),
                     cause == EPIPE ? "the server closed it, or died" : zmq_strerror(cause));
}

// A daemon hangs up without a word on a client that has the wrong key for it, and sometimes on one
// that disagrees about encrypting.
static const char *other_causes(const exchange *exchange) {
  if (session_was_answered(exchange->session) || endpoint_path(exchange->connection->endpoint))
    return "";
  return exchange->connection->encrypted
             ? ", does it encrypt, and is NUFFT_SERVER_KEY its public key"
             : ", and does it need keys";
}

// Waits one tick. Signals do not restart the tick, or a fast timer would stop time.
static int wait_tick(exchange *exchange, bool to_send, double timeout, bool *ready) {
  connection *connection = exchange->connection;
  double end = clock_seconds() + 1e-3 * TICK_MILLISECONDS;
  int cause = connection->transport->wait(connection, to_send, TICK_MILLISECONDS);
  while (cause == EINTR)
    cause = connection->transport->wait(connection, to_send,
                                        (int)fmax(0, 1e3 * (end - clock_seconds())));
  *ready = !cause;
  if (cause != EAGAIN) return cause ? fail_connection(exchange, cause) : NUFFT_OK;
  // The end of a connection to the local socket is read like a message.
  int status =
      connection->shares_memory ? 0 : connection->transport->check(connection, exchange->error);
  if (status || ++exchange->silent_ticks * 1e-3 * TICK_MILLISECONDS < timeout) return status;
  return error_raise(exchange->error, NUFFT_ERROR_CONNECTION,
                     "the server at %s has not answered for %g s; is nufftd running%s?",
                     session_endpoint(exchange->session), timeout, other_causes(exchange));
}

int exchange_send(exchange *exchange, proto_message *message, const attachment *attachment) {
  connection *connection = exchange->connection;
  double timeout = session_was_answered(exchange->session) ? exchange->timeout
                                                           : fmin(exchange->timeout, first_timeout);
  proto_header header;
  int status = encode(exchange->session, exchange->id, message, &header, exchange->error);
  for (bool ready; !status;) {
    // First, so that what they free counts no longer against the user's limits.
    send_notices(exchange->session, connection);
    int cause =
        connection->transport->send(connection, &header, attachment ? attachment : &nothing);
    if (!cause) break;
    status = cause == EAGAIN ? wait_tick(exchange, true, timeout, &ready)
                             : fail_connection(exchange, cause);
  }
  return status;
}

int exchange_request(exchange *exchange, proto_message *request, const attachment *attachment) {
  exchange->id = ++exchange->connection->last_id;
  exchange->finished = false;
  return exchange_send(exchange, request, attachment);
}

// A ping that cannot be sent is skipped: the silence then runs out.
static int ping(exchange *exchange) {
  proto_header header;
  int status = encode(exchange->session, exchange->id, &(proto_message){.kind = PROTO_PING},
                      &header, exchange->error);
  if (!status) exchange->connection->transport->send(exchange->connection, &header, &nothing);
  return status;
}

static int take_done(exchange *exchange) {
  const proto_message *done = &exchange->reply;
  if (done->status < 0 || done->status > INT16_MAX)
    return exchange_refuse(exchange, "sent an impossible status");
  exchange->finished = true;
  int status = (int)done->status;
  if (!is_error(status)) return NUFFT_OK;
  // The daemon may have no room for this connection, and needs it gone to tell the next client so.
  exchange->turned_away = exchange->id == 1 && status == NUFFT_ERROR_SIZE;
  if (done->retry == PROTO_RETRY_FREELY || done->retry == PROTO_RETRY_ONCE)
    exchange->retry = (proto_retry)done->retry;
  return proto_read_error(done, exchange->error);
}

int exchange_receive(exchange *exchange, bool *received) {
  received_message *message = &exchange->message;
  close_frames(message);
  *received = false;
  send_notices(exchange->session, exchange->connection);
  bool ready = false;
  int status = wait_tick(exchange, false, exchange->timeout, &ready);
  if (status) return status;
  if (!ready) return exchange->silent_ticks % TICKS_PER_PING == 1 ? ping(exchange) : NUFFT_OK;
  int cause = exchange->connection->transport->receive(exchange->connection, message);
  if (cause) return cause == EAGAIN ? NUFFT_OK : fail_connection(exchange, cause);
  exchange->silent_ticks = 0;
  session_note_answer(exchange->session);
  status =
      proto_decode(message->header.data, message->header.bytes, &exchange->reply, exchange->error);
  // Answers to an earlier request's pings may still arrive.
  *received = !status && exchange->reply.id == exchange->id;
  return *received && exchange->reply.kind == PROTO_DONE ? take_done(exchange) : status;
}

int exchange_ask(exchange *exchange, proto_message *request, const attachment *attachment) {
  int status = exchange_request(exchange, request, attachment);
  for (bool received; !status && !exchange->finished;)
    status = exchange_receive(exchange, &received);
  return status;
}
