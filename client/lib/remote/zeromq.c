// The transport of a connection through ZeroMQ.
#include "client/lib/remote/connection.h"
#include "proto/context.h"
#include "proto/endpoint.h"
#include "proto/key.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct dealer {
  connection connection;
  void *socket;  // it accepts messages only while it is connected
  void *monitor; // of failed handshakes; NULL on ipc
  curve_key public_key;
} dealer;

static int fail_to_connect(const dealer *dealer, error_record *error) {
  return error_raise(error, NUFFT_ERROR_CONNECTION, "cannot connect to %s: %s",
                     dealer->connection.endpoint, zmq_strerror(errno));
}

static bool set_option(void *socket, int option, int value) {
  return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static bool set_key(void *socket, int option, const curve_key *key) {
  return zmq_setsockopt(socket, option, key->bytes, KEY_BYTES) == 0;
}

static int set_keys(dealer *dealer, error_record *error) {
  static const char server_name[] = "NUFFT_SERVER_KEY", client_name[] = "NUFFT_CLIENT_KEY";
  const char *server = getenv(server_name), *client = getenv(client_name);
  bool has_server = server && *server, has_client = client && *client;
  if (has_server != has_client)
    return error_raise(error, NUFFT_ERROR_ARGUMENT, "%s is set, so %s must be set too",
                       has_server ? server_name : client_name,
                       has_server ? client_name : server_name);
  if (!has_server) return NUFFT_OK;
  curve_key server_key;
  key_pair own;
  int status = key_parse(server, server_name, &server_key, error);
  if (!status) status = key_pair_load(client, client_name, config_warn_once, &own, error);
  if (status) return status;
  dealer->connection.encrypted = true;
  dealer->public_key = own.public_key;
  void *socket = dealer->socket;
  return set_key(socket, ZMQ_CURVE_SERVERKEY, &server_key) &&
                 set_key(socket, ZMQ_CURVE_PUBLICKEY, &own.public_key) &&
                 set_key(socket, ZMQ_CURVE_SECRETKEY, &own.secret_key)
             ? NUFFT_OK
             : fail_to_connect(dealer, error);
}

// ZeroMQ does not reconnect after either event, so they cannot pile up while the connection idles.
static bool watch_handshakes(void *context, dealer *dealer) {
  static atomic_ullong serial;
  char name[48];
  snprintf(name, sizeof name, "inproc://handshakes-%llu", ++serial);
  int events = ZMQ_EVENT_HANDSHAKE_FAILED_AUTH | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL;
  dealer->monitor = zmq_socket(context, ZMQ_PAIR);
  return dealer->monitor && zmq_socket_monitor(dealer->socket, name, events) == 0 &&
         zmq_connect(dealer->monitor, name) == 0;
}

static int connect_socket(void *context, dealer *dealer, error_record *error) {
  const int64_t frame_limit = PROTO_FRAME_LIMIT;
  static void *_Atomic started; // the process has one context in use, and frees none
  if (started != context && !context_can_start()) return fail_to_connect(dealer, error);
  void *socket = dealer->socket = zmq_socket(context, ZMQ_DEALER);
  if (socket) started = context;
  // With ZMQ_IMMEDIATE, what was queued for a dead daemon is not replayed to its successor.
  // Credit bounds what jobs queue, so with no high-water mark only a connection that is down
  // refuses.
  if (!socket || !set_option(socket, ZMQ_LINGER, 0) || !set_option(socket, ZMQ_IMMEDIATE, 1) ||
      !set_option(socket, ZMQ_SNDHWM, 0) ||
      !set_option(socket, ZMQ_IPV6, endpoint_is_ipv6(dealer->connection.endpoint)) ||
      zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &frame_limit, sizeof frame_limit) != 0)
    return fail_to_connect(dealer, error);
  if (!endpoint_path(dealer->connection.endpoint)) {
    int status = set_keys(dealer, error);
    if (status) return status;
    if (!watch_handshakes(context, dealer)) return fail_to_connect(dealer, error);
  }
  return zmq_connect(socket, dealer->connection.endpoint) ? fail_to_connect(dealer, error)
                                                          : NUFFT_OK;
}

static void *socket_of(const connection *connection) {
  return ((const dealer *)connection)->socket;
}

static int wait_for(connection *connection, bool to_send, int milliseconds) {
  zmq_pollitem_t item = {socket_of(connection), .events = to_send ? ZMQ_POLLOUT : ZMQ_POLLIN};
  int count = zmq_poll(&item, 1, milliseconds);
  return count < 0 ? errno : count == 0 ? EAGAIN : 0;
}

// Buffers of whole chunks are kept, since faulting in new pages takes longer than the copy.
static void *_Atomic spare_chunks[PROTO_CREDIT_CHUNKS];

// On ZeroMQ's I/O thread.
static void keep_chunk(void *buffer, void *unused) {
  (void)unused;
  for (int i = 0; i < PROTO_CREDIT_CHUNKS && buffer; i++)
    buffer = atomic_exchange(&spare_chunks[i], buffer);
  free(buffer);
}

static bool make_frame(zmq_msg_t *frame, size_t bytes) {
#ifdef __SANITIZE_THREAD__ // which cannot see ZeroMQ hand a buffer from one thread to the next
  return zmq_msg_init_size(frame, bytes) == 0;
#endif
  if (bytes != PROTO_CHUNK_BYTES) return zmq_msg_init_size(frame, bytes) == 0;
  void *buffer = NULL;
  for (int i = 0; i < PROTO_CREDIT_CHUNKS && !buffer; i++)
    buffer = atomic_exchange(&spare_chunks[i], NULL);
  if (!buffer) buffer = malloc(bytes);
  if (buffer && zmq_msg_init_data(frame, buffer, bytes, keep_chunk, NULL) == 0) return true;
  free(buffer);
  return false;
}

static int send_frame(void *socket, const void *data, size_t bytes, bool more) {
  zmq_msg_t frame;
  if (!make_frame(&frame, bytes)) return ENOMEM;
  if (bytes > 0) memcpy(zmq_msg_data(&frame), data, bytes);
  int cause = 0;
  do cause = zmq_msg_send(&frame, socket, ZMQ_DONTWAIT | (more ? ZMQ_SNDMORE : 0)) < 0 ? errno : 0;
  while (cause == EINTR);
  zmq_msg_close(&frame);
  return cause;
}

static int send_message(connection *connection, const proto_header *header,
                        const attachment *attachment) {
  int count = attachment->frame_count;
  int cause = send_frame(socket_of(connection), header->data, header->bytes, count > 0);
  for (int i = 0; i < count && !cause; i++) {
    const frame *frame = &attachment->frames[i];
    // Once the header is taken, only a lost connection can refuse the rest.
    if (send_frame(socket_of(connection), frame->data, (size_t)frame->bytes, i + 1 < count))
      cause = EPIPE;
  }
  return cause;
}

static int receive(connection *connection, received_message *message) {
  void *socket = socket_of(connection);
  proto_header *header = &message->header;
  int bytes = zmq_recv(socket, header->data, sizeof header->data, ZMQ_DONTWAIT), more = 0;
  size_t size = sizeof more;
  if (bytes < 0 || zmq_getsockopt(socket, ZMQ_RCVMORE, &more, &size) != 0)
    return errno == EINTR ? EAGAIN : errno;
  header->bytes = (size_t)bytes;
  while (more) {
    if (message->frame_count == JOB_MAX_ARRAYS) return EMSGSIZE;
    zmq_msg_t *frame = &message->frames[message->frame_count++];
    zmq_msg_init(frame);
    while (zmq_msg_recv(frame, socket, ZMQ_DONTWAIT) < 0)
      if (errno != EINTR) return EPIPE;
    more = zmq_msg_more(frame);
  }
  return 0;
}

static int check(connection *connection, error_record *error) {
  const dealer *own = (dealer *)connection;
  uint16_t event = 0; // the start of an event's first frame
  if (!own->monitor || zmq_recv(own->monitor, &event, sizeof event, ZMQ_DONTWAIT) < 0)
    return NUFFT_OK;
  if (event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH)
    return error_raise(
        error, NUFFT_ERROR_CONNECTION,
        "the server at %s rejected the key in NUFFT_CLIENT_KEY; ask its administrator "
        "to admit %s",
        connection->endpoint, key_format(&own->public_key).text);
  return error_raise(error, NUFFT_ERROR_CONNECTION, "the server at %s %s", connection->endpoint,
                     connection->encrypted
                         ? "does not encrypt, but NUFFT_SERVER_KEY asks that it does"
                         : "needs keys; set NUFFT_SERVER_KEY and NUFFT_CLIENT_KEY");
}

static void close_dealer(connection *connection) {
  dealer *own = (dealer *)connection;
  if (own->monitor) {
    // An event with no one to read it would block the I/O thread for ever.
    zmq_socket_monitor(own->socket, NULL, 0);
    zmq_close(own->monitor);
  }
  if (own->socket) zmq_close(own->socket);
  free(own);
}

static const transport zeromq_transport = {wait_for, send_message, receive, check, close_dealer};

int zeromq_open(void *context, const char *endpoint, connection **opened, error_record *error) {
  dealer *fresh = calloc(1, sizeof *fresh);
  if (!fresh) return error_no_host_memory(error);
  fresh->connection = (connection){.transport = &zeromq_transport, .endpoint = endpoint};
  int status = connect_socket(context, fresh, error);
  if (status)
    close_dealer(&fresh->connection);
  else
    *opened = &fresh->connection;
  return status;
}
