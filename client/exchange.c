#include "client/exchange.h"

#include "core/job/clock.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Silence is counted in ticks spent waiting, so a client that was itself suspended loses no time.
enum { TICK_MILLISECONDS = 100, TICKS_PER_PING = 10 };

static const double default_patience = 10;
// For reaching a daemon that has never answered, which is more likely absent than slow.
static const double first_patience = 3;

static int read_patience(double *patience, job_error *error) {
  const char *text = getenv("NUFFT_TIMEOUT");
  *patience = default_patience;
  if (!text || !*text) return NUFFT_OK;
  char *end = NULL;
  *patience = strtod(text, &end);
  if (!*end && *patience >= 0.5 && *patience <= 1e6) return NUFFT_OK;
  return job_fail(error, NUFFT_ERROR_ARGUMENT,
                  "NUFFT_TIMEOUT is \"%.40s\", but must be from 0.5 to 1e6 seconds", text);
}

int exchange_open(exchange *exchange, session *session, job_error *error) {
  exchange->session = session;
  exchange->error = error;
  exchange->silent_ticks = exchange->frame_count = 0;
  exchange->settled = false;
  int status = read_patience(&exchange->patience, error);
  if (!status) status = session_borrow(session, &exchange->connection, error);
  if (!status) exchange->connection->last_id++;
  return status;
}

static void close_frames(exchange *exchange) {
  while (exchange->frame_count > 0) zmq_msg_close(&exchange->frames[--exchange->frame_count]);
}

void exchange_close(exchange *exchange) {
  close_frames(exchange);
  if (exchange->settled)
    session_return(exchange->session, exchange->connection);
  else
    connection_close(exchange->connection);
}

static int fail_socket(exchange *exchange) {
  return job_fail(exchange->error, NUFFT_ERROR_CONNECTION, "the connection to %s failed: %s",
                  session_endpoint(exchange->session), zmq_strerror(errno));
}

// Waits one tick for the event. Signals do not restart the tick, or a fast timer would stop time.
static int wait_tick(exchange *exchange, short event, double patience, bool *ready) {
  zmq_pollitem_t item = {.socket = exchange->connection->socket, .events = event};
  double end = job_clock() + 1e-3 * TICK_MILLISECONDS;
  int count = zmq_poll(&item, 1, TICK_MILLISECONDS);
  while (count < 0 && errno == EINTR)
    count = zmq_poll(&item, 1, (long)fmax(0, 1e3 * (end - job_clock())));
  if (count < 0) return fail_socket(exchange);
  *ready = count > 0;
  if (*ready) return NUFFT_OK;
  int status = connection_check(exchange->connection, exchange->error);
  if (status || ++exchange->silent_ticks * 1e-3 * TICK_MILLISECONDS < patience) return status;
  // A daemon hangs up, without a word, on a client that has the wrong key for it.
  return job_fail(exchange->error, NUFFT_ERROR_CONNECTION,
                  "the server at %s has not answered for %g s; is nufftd running%s?",
                  session_endpoint(exchange->session), patience,
                  exchange->connection->encrypted ? ", and is NUFFT_SERVER_KEY its public key"
                                                  : "");
}

static int send_frame(void *socket, const void *data, size_t bytes, bool more) {
  int sent = 0;
  do sent = zmq_send(socket, data, bytes, ZMQ_DONTWAIT | (more ? ZMQ_SNDMORE : 0));
  while (sent < 0 && errno == EINTR);
  return sent;
}

static int encode(exchange *exchange, proto_message *message, proto_header *header) {
  message->id = exchange->connection->last_id;
  memcpy(message->session, session_token(exchange->session), sizeof message->session);
  return proto_encode(message, header, exchange->error);
}

int exchange_send(exchange *exchange, proto_message *message, const exchange_frame *frames,
                  int frame_count) {
  void *socket = exchange->connection->socket;
  double patience = session_was_answered(exchange->session)
                        ? exchange->patience
                        : fmin(exchange->patience, first_patience);
  proto_header header;
  int status = encode(exchange, message, &header);
  bool ready = false;
  while (!status && send_frame(socket, header.data, header.bytes, frame_count > 0) < 0)
    status = errno == EAGAIN ? wait_tick(exchange, ZMQ_POLLOUT, patience, &ready)
                             : fail_socket(exchange);
  for (int i = 0; i < frame_count && !status; i++)
    if (send_frame(socket, frames[i].data, (size_t)frames[i].bytes, i + 1 < frame_count) < 0)
      status = fail_socket(exchange);
  return status;
}

// A ping that cannot be sent is skipped: the silence then runs out.
static int ping(exchange *exchange) {
  proto_header header;
  int status = encode(exchange, &(proto_message){.kind = PROTO_PING}, &header);
  if (!status) send_frame(exchange->connection->socket, header.data, header.bytes, false);
  return status;
}

static int receive_frame(exchange *exchange, zmq_msg_t *frame) {
  zmq_msg_init(frame);
  while (zmq_msg_recv(frame, exchange->connection->socket, ZMQ_DONTWAIT) < 0)
    if (errno != EINTR) return fail_socket(exchange);
  return NUFFT_OK;
}

static int read_message(exchange *exchange) {
  zmq_msg_t header;
  int status = receive_frame(exchange, &header);
  if (!status)
    status = proto_decode(zmq_msg_data(&header), zmq_msg_size(&header), &exchange->reply,
                          exchange->error);
  bool more = zmq_msg_more(&header);
  zmq_msg_close(&header);
  while (!status && more) {
    if (exchange->frame_count == JOB_MAX_ARRAYS)
      return job_fail(exchange->error, NUFFT_ERROR_PROTOCOL,
                      "the server sent a message with more than %d array frames", JOB_MAX_ARRAYS);
    zmq_msg_t *frame = &exchange->frames[exchange->frame_count++];
    status = receive_frame(exchange, frame);
    more = zmq_msg_more(frame);
  }
  return status;
}

int exchange_receive(exchange *exchange, bool *received) {
  close_frames(exchange);
  int status = wait_tick(exchange, ZMQ_POLLIN, exchange->patience, received);
  if (status) return status;
  if (!*received) return exchange->silent_ticks % TICKS_PER_PING == 1 ? ping(exchange) : NUFFT_OK;
  exchange->silent_ticks = 0;
  status = read_message(exchange);
  // Answers to an earlier request's pings may still arrive.
  *received = !status && exchange->reply.id == exchange->connection->last_id;
  return status;
}
