#include "server/transport/zeromq.h"

#include "core/base/clock.h"
#include "proto/context.h"
#include "server/monitoring/user_log.h"
#include "server/transport/zap.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
  // The socket thread never stops reading, so a short queue costs no speed.
  RECEIVE_QUEUE = 16,
  // Well above what credits let a connection's jobs have outstanding, so only a client that has
  // stopped reading reaches it.
  SEND_QUEUE = 256,
  // For the replies that announce a shutdown.
  LINGER_MILLISECONDS = 200,
  // Probes keep a firewall from forgetting an idle connection. The last two are Linux's limits.
  KEEPALIVE_IDLE_SECONDS = 120,
  KEEPALIVE_MAX_INTERVAL_SECONDS = 32767,
  KEEPALIVE_COUNT = 127,
};

// So that finished work is sent out even while requests flood in.
enum { MESSAGES_PER_TURN = 32 };

// A connection may have closed before its first message was read, and then no closure will match
// it. So each is sent one message, this long after it appears, to see that it can be reached.
enum { PROBE_SECONDS = 1 };

// Its poll items.
enum { EVENTS, HANDSHAKES, MESSAGES, POLL_ITEMS };

static const char monitor_endpoint[] = "inproc://events";

typedef struct routing_id {
  size_t bytes;
  unsigned char data[255];
} routing_id;

// ZeroMQ accepts by itself, so a connection is known from its first message on.
typedef struct routed_connection {
  connection connection;
  LIST_ENTRY(routed_connection) link;
  routing_id id;
  double probe_time; // 0 once it has been probed
} routed_connection;

typedef struct zeromq {
  transport transport;
  void *context, *router, *monitor, *zap;
  LIST_HEAD(, routed_connection) connections;
} zeromq;

// ---- Opening and closing ----

static int open_transport(const transport_setup *setup, transport **opened, error_record *error) {
  zeromq *own = malloc(sizeof *own);
  if (!own) return error_no_host_memory(error);
  *own = (zeromq){{&zeromq_ops, setup}, .context = zmq_ctx_new()};
  *opened = &own->transport;
  int interval =
      (int)fmin(ceil(setup->lease_seconds / KEEPALIVE_COUNT), KEEPALIVE_MAX_INTERVAL_SECONDS);
  const int options[][2] = {{ZMQ_ROUTER_MANDATORY, 1},
                            {ZMQ_RCVHWM, RECEIVE_QUEUE},
                            {ZMQ_SNDHWM, SEND_QUEUE},
                            {ZMQ_LINGER, LINGER_MILLISECONDS},
                            {ZMQ_BACKLOG, 1024},
                            {ZMQ_TCP_KEEPALIVE, 1},
                            {ZMQ_TCP_KEEPALIVE_IDLE, KEEPALIVE_IDLE_SECONDS},
                            {ZMQ_TCP_KEEPALIVE_INTVL, interval},
                            {ZMQ_TCP_KEEPALIVE_CNT, KEEPALIVE_COUNT}};
  const int64_t frame_limit = PROTO_FRAME_LIMIT;
  const int zero = 0;
  bool good = own->context && context_can_start() && (own->zap = zap_open(own->context)) &&
              (own->router = zmq_socket(own->context, ZMQ_ROUTER)) &&
              (own->monitor = zmq_socket(own->context, ZMQ_PAIR));
  for (size_t i = 0; good && i < sizeof options / sizeof *options; i++)
    good = zmq_setsockopt(own->router, options[i][0], &options[i][1], sizeof(int)) == 0;
  // The monitor's queue is unlimited, because a full one would stall ZeroMQ's I/O thread.
  if (good && zmq_setsockopt(own->router, ZMQ_MAXMSGSIZE, &frame_limit, sizeof frame_limit) == 0 &&
      zmq_setsockopt(own->monitor, ZMQ_RCVHWM, &zero, sizeof zero) == 0 &&
      zmq_socket_monitor(own->router, monitor_endpoint,
                         ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL) == 0 &&
      zmq_connect(own->monitor, monitor_endpoint) == 0)
    return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_CONNECTION, "cannot make a socket: %s",
                     zmq_strerror(errno));
}

static void close_transport(transport *transport) {
  zeromq *own = (zeromq *)transport;
  if (own->router) {
    // An event with no one to read it would block the I/O thread for ever.
    zmq_socket_monitor(own->router, NULL, 0);
    zmq_close(own->router);
  }
  if (own->monitor) zmq_close(own->monitor);
  if (own->zap) zmq_close(own->zap);
  if (own->context) zmq_ctx_term(own->context);
  free(own);
}

// A listener keeps the options that the socket had when it was bound.
static bool choose_mechanism(const zeromq *own, const char *endpoint) {
  const key_pair *keys = own->transport.setup->keys;
  if (!keys) return true;
  int encrypts = !endpoint_path(endpoint);
  return zmq_setsockopt(own->router, ZMQ_CURVE_SECRETKEY, keys->secret_key.bytes, KEY_BYTES) == 0 &&
         zmq_setsockopt(own->router, ZMQ_CURVE_SERVER, &encrypts, sizeof encrypts) == 0;
}

static int listen_on(transport *transport, char endpoint[ENDPOINT_BYTES], error_record *error) {
  const zeromq *own = (zeromq *)transport;
  int ipv6 = endpoint_is_ipv6(endpoint);
  size_t size = ENDPOINT_BYTES;
  if (choose_mechanism(own, endpoint) &&
      zmq_setsockopt(own->router, ZMQ_IPV6, &ipv6, sizeof ipv6) == 0 &&
      zmq_bind(own->router, endpoint) == 0 &&
      zmq_getsockopt(own->router, ZMQ_LAST_ENDPOINT, endpoint, &size) == 0)
    return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_CONNECTION, "cannot listen on %s: %s", endpoint,
                     endpoint_bind_failure(errno));
}

// ---- Connections ----

// A closure shows here before any message arrives from a later connection with the same descriptor.
static void read_events(zeromq *own) {
  // An event is a 16-bit kind and a 32-bit value, then a frame with the endpoint.
  char event[sizeof(uint16_t) + sizeof(int32_t)];
  while (zmq_recv(own->monitor, event, sizeof event, ZMQ_DONTWAIT) >= 0) {
    uint16_t kind = 0;
    int32_t descriptor = 0;
    memcpy(&kind, event, sizeof kind);
    memcpy(&descriptor, event + sizeof kind, sizeof descriptor);
    identity endpoint = {0};
    zmq_recv(own->monitor, endpoint.text, sizeof endpoint.text - 1, ZMQ_DONTWAIT);
    if (kind != ZMQ_EVENT_DISCONNECTED) {
      user_log_refusal(&endpoint, "a handshake failed: the client has a wrong NUFFT_SERVER_KEY, or "
                                  "disagrees about encrypting");
      continue;
    }
    routed_connection *routed;
    LIST_FOREACH (routed, &own->connections, link)
      if (routed->connection.descriptor == descriptor) connection_mark_lost(&routed->connection);
  }
}

static const char *property(const zmq_msg_t *frame, const char *name) {
  const char *value = zmq_msg_gets(frame, name);
  return value ? value : "";
}

// A client may send properties of its own, but they cannot replace those that ZeroMQ has set. It
// sets User-Id only after a CURVE handshake, so that one is believed nowhere else.
static credentials read_credentials(const zeromq *own, const zmq_msg_t *header) {
  static const char local[] = "localhost:"; // then uid:gid:pid
  const char *user = property(header, "Peer-Address");
  credentials found = {.local = strncmp(user, local, sizeof local - 1) == 0};
  if (found.local) {
    found.process = (int)strtol(strrchr(user, ':') + 1, NULL, 10);
    user += sizeof local - 1;
  } else if (own->transport.setup->keys) {
    user = property(header, "User-Id");
  }
  snprintf(found.user, sizeof found.user, "%.*s", (int)strcspn(user, found.local ? ":" : ""), user);
  return found;
}

// Adds it if it is new. NULL if there is no memory for that.
static connection *find_connection(zeromq *own, const routing_id *id, const zmq_msg_t *header) {
  // Closures first, so that a new connection inherits nothing from one with its descriptor or id.
  read_events(own);
  int descriptor = zmq_msg_get(header, ZMQ_SRCFD);
  routed_connection *routed;
  LIST_FOREACH (routed, &own->connections, link) {
    if (routed->connection.lost || routed->id.bytes != id->bytes ||
        memcmp(routed->id.data, id->data, id->bytes) != 0)
      continue;
    if (routed->connection.descriptor == descriptor) return &routed->connection;
    connection_mark_lost(&routed->connection);
  }
  routed = malloc(sizeof *routed);
  if (!routed) return NULL;
  *routed = (routed_connection){
      {&own->transport, read_credentials(own, header), .descriptor = descriptor},
      .id = *id,
      .probe_time = clock_seconds() + PROBE_SECONDS};
  const transport_setup *setup = own->transport.setup;
  if (!setup->on_connect(setup->context, &routed->connection)) {
    free(routed);
    return NULL;
  }
  LIST_INSERT_HEAD(&own->connections, routed, link);
  return &routed->connection;
}

static void disconnect(connection *connection) {
  LIST_REMOVE((routed_connection *)connection, link);
  free(connection);
}

static void tick(transport *transport) {
  double now = clock_seconds();
  routed_connection *routed;
  LIST_FOREACH (routed, &((zeromq *)transport)->connections, link) {
    if (routed->probe_time == 0 || routed->probe_time > now) continue;
    routed->probe_time = 0;
    connection_send(&routed->connection, &(proto_message){.kind = PROTO_PROGRESS}, NULL, 0);
  }
}

// ---- Messages ----

// True if another frame follows. The frame must be closed either way.
static bool receive_frame(void *socket, zmq_msg_t *frame) {
  zmq_msg_init(frame);
  return zmq_msg_recv(frame, socket, ZMQ_DONTWAIT) >= 0 && zmq_msg_more(frame);
}

// False if none was waiting.
static bool receive_message(zeromq *own) {
  routing_id id;
  int bytes = zmq_recv(own->router, id.data, sizeof id.data, ZMQ_DONTWAIT);
  if (bytes < 0) return false;
  id.bytes = (size_t)bytes < sizeof id.data ? (size_t)bytes : sizeof id.data;
  zmq_msg_t header, frames[JOB_MAX_ARRAYS], extra;
  int64_t count = 0;
  for (bool more = receive_frame(own->router, &header); more; count++) {
    more = receive_frame(own->router, count < JOB_MAX_ARRAYS ? &frames[count] : &extra);
    if (count >= JOB_MAX_ARRAYS) zmq_msg_close(&extra);
  }
  const transport_setup *setup = own->transport.setup;
  received_message message = {zmq_msg_data(&header), zmq_msg_size(&header), frames, count,
                              .descriptor = -1};
  connection *sender = find_connection(own, &id, &header);
  if (sender) setup->on_message(setup->context, sender, &message);
  zmq_msg_close(&header);
  for (int i = 0; i < count && i < JOB_MAX_ARRAYS; i++) zmq_msg_close(&frames[i]);
  return true;
}

static int list_poll_items(transport *transport, zmq_pollitem_t *items) {
  const zeromq *own = (zeromq *)transport;
  items[EVENTS] = (zmq_pollitem_t){own->monitor, .events = ZMQ_POLLIN};
  items[HANDSHAKES] = (zmq_pollitem_t){own->zap, .events = ZMQ_POLLIN};
  items[MESSAGES] = (zmq_pollitem_t){own->router, .events = ZMQ_POLLIN};
  return POLL_ITEMS;
}

static void serve(transport *transport, const zmq_pollitem_t *items) {
  zeromq *own = (zeromq *)transport;
  if (items[EVENTS].revents) read_events(own);
  if (items[HANDSHAKES].revents) zap_authenticate(own->zap, *transport->setup->client_keys);
  if (!items[MESSAGES].revents) return;
  for (int i = 0; i < MESSAGES_PER_TURN && receive_message(own); i++) continue;
}

static bool send_message(connection *connection, const proto_header *header, zmq_msg_t *frames,
                         int frame_count) {
  void *router = ((zeromq *)connection->transport)->router;
  const routing_id *id = &((routed_connection *)connection)->id;
  bool sent = zmq_send(router, id->data, id->bytes, ZMQ_DONTWAIT | ZMQ_SNDMORE) >= 0 &&
              zmq_send(router, header->data, header->bytes,
                       ZMQ_DONTWAIT | (frame_count > 0 ? ZMQ_SNDMORE : 0)) >= 0;
  for (int i = 0; sent && i < frame_count; i++)
    sent = zmq_msg_send(&frames[i], router,
                        ZMQ_DONTWAIT | (i + 1 < frame_count ? ZMQ_SNDMORE : 0)) >= 0;
  return sent;
}

const transport_ops zeromq_ops = {.drops_unread = true,
                                  .open = open_transport,
                                  .listen = listen_on,
                                  .list_poll_items = list_poll_items,
                                  .serve = serve,
                                  .tick = tick,
                                  .send = send_message,
                                  .disconnect = disconnect,
                                  .close = close_transport};
