// The table that each way of reaching the daemon fills in. A transport accepts connections, and
// moves whole messages on them without decoding any. Nothing here blocks, and it all belongs to the
// socket thread.
#ifndef NUFFT_SERVER_TRANSPORT_TRANSPORT_H
#define NUFFT_SERVER_TRANSPORT_TRANSPORT_H

#include "proto/endpoint.h"
#include "proto/key.h"
#include "proto/message.h"
#include "server/config/settings.h"

#include <zmq.h>

// Who is at the other end of a connection.
typedef struct credentials {
  bool local;  // on ipc
  int process; // on ipc
  // What the kernel or the handshake vouches for: the uid on ipc, the key on encrypted TCP, and
  // otherwise the address.
  char user[KEY_DIGITS + 1];
} credentials;

typedef struct transport transport;

// The first member of its transport's own record.
typedef struct connection {
  transport *transport;
  credentials credentials;
  int descriptor;
  bool lost;   // nothing more is received on it, or may be sent
  void *owner; // for the handlers
} connection;

// Its handler may empty the frames, and take the descriptor by leaving -1.
typedef struct received_message {
  const void *header;
  size_t header_bytes;
  zmq_msg_t *frames;   // the first JOB_MAX_ARRAYS
  int64_t frame_count; // of all
  int descriptor;
} received_message;

// What every transport is given. It must outlive them.
typedef struct transport_setup {
  const key_pair *keys;        // NULL if TCP is not encrypted
  keyring *const *client_keys; // a reload replaces the list
  double lease_seconds;        // TCP waits at least this long for a host that has vanished

  // The handlers. If `on_connect` gives false, the transport frees the connection. Otherwise it
  // lasts until it is passed to `disconnect`, which no handler may call.
  void *context;
  bool (*on_connect)(void *context, connection *connection);
  void (*on_message)(void *context, connection *connection, received_message *message);
  void (*on_loss)(void *context, connection *connection);
} transport_setup;

typedef struct transport_ops {
  bool shares_memory;  // arrays lie in segments, and never in frames
  bool can_disconnect; // `disconnect` ends the connection, and does not just forget it
  bool drops_unread;   // a client may lose what it has not read when the daemon stops

  // If `*opened` is set, `close` follows even after an error.
  int (*open)(const transport_setup *setup, transport **opened, error_record *error);
  // Does nothing for an endpoint that it cannot serve. May fill in a wildcard port.
  int (*listen)(transport *transport, char endpoint[ENDPOINT_BYTES], error_record *error);
  // Writes up to TRANSPORT_POLL_ITEMS, and returns how many. `serve` takes them after the poll.
  int (*list_poll_items)(transport *transport, zmq_pollitem_t *items);
  void (*serve)(transport *transport, const zmq_pollitem_t *items);
  // Called a few times a second.
  void (*tick)(transport *transport);
  // Empties the frames. False if the connection is gone, or has left too many messages unread.
  bool (*send)(connection *connection, const proto_header *header, zmq_msg_t *frames,
               int frame_count);
  // Frees the connection.
  void (*disconnect)(connection *connection);
  // It has no connection left.
  void (*close)(transport *transport);
} transport_ops;

enum { TRANSPORT_POLL_ITEMS = 1 + SETTINGS_MAX_LISTENERS };

// The first member of each transport's own record.
struct transport {
  const transport_ops *ops;
  const transport_setup *setup;
};

// Tells the handler, the first time.
static inline void connection_mark_lost(connection *connection) {
  if (connection->lost) return;
  connection->lost = true;
  const transport_setup *setup = connection->transport->setup;
  setup->on_loss(setup->context, connection);
}

// A connection that cannot take the message is marked as lost.
static inline void connection_send(connection *connection, const proto_message *message,
                                   zmq_msg_t *frames, int frame_count) {
  proto_header header;
  error_record error;
  if (connection->lost) return;
  if (proto_encode(message, &header, &error) ||
      !connection->transport->ops->send(connection, &header, frames, frame_count))
    connection_mark_lost(connection);
}

#endif
