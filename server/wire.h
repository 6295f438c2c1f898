// The daemon's ROUTER socket: whole messages in and out, and news of connections that closed.
// Nothing here blocks. It all belongs to the socket thread.
#ifndef NUFFT_SERVER_WIRE_H
#define NUFFT_SERVER_WIRE_H

#include "proto/endpoint.h"
#include "proto/key.h"
#include "proto/message.h"

#include <zmq.h>

typedef struct wire {
  void *context, *router, *monitor, *gate;
  const key_pair *keys; // NULL if TCP is not encrypted
} wire;

// One connection.
typedef struct wire_sender {
  size_t route_bytes;
  unsigned char route[255];
  int descriptor;
  bool local;
  int process; // on ipc
  // What the kernel or the handshake vouches for: the uid on ipc, the key on encrypted TCP, and
  // otherwise the address.
  char user[KEY_DIGITS + 1];
} wire_sender;

typedef struct wire_delivery {
  wire_sender sender;
  zmq_msg_t header;
  int64_t frame_count; // after the header; those past JOB_MAX_ARRAYS are counted but not kept
  zmq_msg_t frames[JOB_MAX_ARRAYS];
} wire_delivery;

// wire_close follows even if this fails. `keys` must last until then. TCP bears with a host that
// has vanished for at least `lease` seconds.
int wire_open(wire *wire, const key_pair *keys, double lease, error_record *error);
void wire_close(wire *wire);

// `bound` receives the endpoint with any wildcard port filled in.
int wire_bind(wire *wire, const char *endpoint, char bound[ENDPOINT_BYTES], error_record *error);

// False if no message is waiting. Otherwise wire_delivery_close must follow.
bool wire_receive(wire *wire, wire_delivery *delivery);
void wire_delivery_close(wire_delivery *delivery);

// The descriptor of the next connection that closed, or -1. A closure shows here before any message
// arrives from a later connection with the same descriptor.
int wire_next_closure(wire *wire);

// Empties the frames. False if the connection is gone, or has left too many messages unread.
bool wire_send(wire *wire, const wire_sender *to, const proto_message *message, zmq_msg_t *frames,
               int frame_count);

#endif
