#include "server/wire.h"

#include "server/gate.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static const char monitor_endpoint[] = "inproc://closures";

int wire_open(wire *wire, const key_pair *keys, double lease, error_record *error) {
  int interval = (int)fmin(ceil(lease / KEEPALIVE_COUNT), KEEPALIVE_MAX_INTERVAL_SECONDS);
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
  *wire = (struct wire){.context = zmq_ctx_new(), .keys = keys};
  bool good = wire->context && (wire->gate = gate_open(wire->context)) &&
              (wire->router = zmq_socket(wire->context, ZMQ_ROUTER)) &&
              (wire->monitor = zmq_socket(wire->context, ZMQ_PAIR));
  for (size_t i = 0; good && i < sizeof options / sizeof *options; i++)
    good = zmq_setsockopt(wire->router, options[i][0], &options[i][1], sizeof(int)) == 0;
  // The monitor's queue is unlimited, because a full one would stall ZeroMQ's I/O thread.
  if (good && zmq_setsockopt(wire->router, ZMQ_MAXMSGSIZE, &frame_limit, sizeof frame_limit) == 0 &&
      zmq_setsockopt(wire->monitor, ZMQ_RCVHWM, &zero, sizeof zero) == 0 &&
      zmq_socket_monitor(wire->router, monitor_endpoint, ZMQ_EVENT_DISCONNECTED) == 0 &&
      zmq_connect(wire->monitor, monitor_endpoint) == 0)
    return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_CONNECTION, "cannot make a socket: %s",
                     zmq_strerror(errno));
}

void wire_close(wire *wire) {
  if (wire->router) {
    // An event with no one to read it would block the I/O thread for ever.
    zmq_socket_monitor(wire->router, NULL, 0);
    zmq_close(wire->router);
  }
  if (wire->monitor) zmq_close(wire->monitor);
  if (wire->gate) zmq_close(wire->gate);
  if (wire->context) zmq_ctx_term(wire->context);
}

// A listener keeps the options that the socket had when it was bound.
static bool choose_mechanism(wire *wire, const char *endpoint) {
  if (!wire->keys) return true;
  int encrypts = !endpoint_path(endpoint);
  return zmq_setsockopt(wire->router, ZMQ_CURVE_SECRETKEY, wire->keys->secret_key.bytes,
                        KEY_BYTES) == 0 &&
         zmq_setsockopt(wire->router, ZMQ_CURVE_SERVER, &encrypts, sizeof encrypts) == 0;
}

int wire_bind(wire *wire, const char *endpoint, char bound[ENDPOINT_BYTES], error_record *error) {
  int ipv6 = endpoint_is_ipv6(endpoint);
  size_t size = ENDPOINT_BYTES;
  if (choose_mechanism(wire, endpoint) &&
      zmq_setsockopt(wire->router, ZMQ_IPV6, &ipv6, sizeof ipv6) == 0 &&
      zmq_bind(wire->router, endpoint) == 0 &&
      zmq_getsockopt(wire->router, ZMQ_LAST_ENDPOINT, bound, &size) == 0)
    return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_CONNECTION, "cannot listen on %s: %s", endpoint,
                     errno == ENODEV ? "the host must be a numeric address, an interface or *"
                                     : zmq_strerror(errno));
}

// True if it got a frame. The frame must be closed either way.
static bool receive_frame(void *socket, zmq_msg_t *frame) {
  zmq_msg_init(frame);
  return zmq_msg_recv(frame, socket, ZMQ_DONTWAIT) >= 0;
}

static const char *property(const zmq_msg_t *frame, const char *name) {
  const char *value = zmq_msg_gets(frame, name);
  return value ? value : "";
}

// A client may send properties of its own, but they cannot replace those that ZeroMQ has set. It
// sets User-Id only after a CURVE handshake, so that one is believed nowhere else.
static void identify(const wire *wire, const zmq_msg_t *header, wire_sender *sender) {
  static const char local[] = "localhost:"; // then uid:gid:pid
  const char *user = property(header, "Peer-Address");
  sender->local = strncmp(user, local, sizeof local - 1) == 0;
  sender->process = sender->local ? (int)strtol(strrchr(user, ':') + 1, NULL, 10) : 0;
  if (sender->local)
    user += sizeof local - 1;
  else if (wire->keys)
    user = property(header, "User-Id");
  snprintf(sender->user, sizeof sender->user, "%.*s", (int)strcspn(user, sender->local ? ":" : ""),
           user);
  sender->descriptor = zmq_msg_get(header, ZMQ_SRCFD);
}

bool wire_receive(wire *wire, wire_delivery *delivery) {
  wire_sender *sender = &delivery->sender;
  int bytes = zmq_recv(wire->router, sender->route, sizeof sender->route, ZMQ_DONTWAIT);
  if (bytes < 0) return false;
  sender->route_bytes = (size_t)bytes < sizeof sender->route ? (size_t)bytes : sizeof sender->route;
  bool more = receive_frame(wire->router, &delivery->header) && zmq_msg_more(&delivery->header);
  identify(wire, &delivery->header, sender);
  for (delivery->frame_count = 0; more; delivery->frame_count++) {
    zmq_msg_t extra;
    bool kept = delivery->frame_count < JOB_MAX_ARRAYS;
    zmq_msg_t *frame = kept ? &delivery->frames[delivery->frame_count] : &extra;
    more = receive_frame(wire->router, frame) && zmq_msg_more(frame);
    if (!kept) zmq_msg_close(frame);
  }
  return true;
}

void wire_delivery_close(wire_delivery *delivery) {
  zmq_msg_close(&delivery->header);
  for (int i = 0; i < delivery->frame_count && i < JOB_MAX_ARRAYS; i++)
    zmq_msg_close(&delivery->frames[i]);
}

int wire_next_closure(wire *wire) {
  // An event is a 16-bit kind and a 32-bit value, then a frame with the endpoint.
  char event[sizeof(uint16_t) + sizeof(int32_t)];
  if (zmq_recv(wire->monitor, event, sizeof event, ZMQ_DONTWAIT) < 0) return -1;
  int32_t descriptor = 0;
  memcpy(&descriptor, event + sizeof(uint16_t), sizeof descriptor);
  zmq_recv(wire->monitor, event, 0, ZMQ_DONTWAIT);
  return descriptor;
}

bool wire_send(wire *wire, const wire_sender *to, const proto_message *message, zmq_msg_t *frames,
               int frame_count) {
  proto_header header;
  error_record error;
  bool sent = !proto_encode(message, &header, &error) &&
              zmq_send(wire->router, to->route, to->route_bytes, ZMQ_DONTWAIT | ZMQ_SNDMORE) >= 0 &&
              zmq_send(wire->router, header.data, header.bytes,
                       ZMQ_DONTWAIT | (frame_count > 0 ? ZMQ_SNDMORE : 0)) >= 0;
  for (int i = 0; sent && i < frame_count; i++)
    sent = zmq_msg_send(&frames[i], wire->router,
                        ZMQ_DONTWAIT | (i + 1 < frame_count ? ZMQ_SNDMORE : 0)) >= 0;
  return sent;
}
