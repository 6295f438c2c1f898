// One connection to a daemon: a ZeroMQ socket with its keys or, on the same host, the local socket
// with its ring. It belongs to one call at a time.
#ifndef NUFFT_CLIENT_LIB_REMOTE_CONNECTION_H
#define NUFFT_CLIENT_LIB_REMOTE_CONNECTION_H

#include "client/lib/remote/segment.h"
#include "proto/message.h"

#include <zmq.h>

enum { CONNECTION_KNOWN_SEGMENTS = 64 };

typedef struct frame {
  const void *data;
  int64_t bytes;
} frame;

// What goes with a header: frames through ZeroMQ, or a segment on the local socket.
typedef struct attachment {
  const frame *frames;
  int frame_count;
  const segment *segment;
} attachment;

typedef struct received_message {
  proto_header header;
  int frame_count; // the receiver closes them, even after an error
  zmq_msg_t frames[JOB_MAX_ARRAYS];
} received_message;

typedef struct connection connection;

// The first three give 0 or an errno: EAGAIN for "not yet", and EPIPE if the daemon has closed the
// connection. Only `wait` blocks.
typedef struct transport {
  int (*wait)(connection *connection, bool to_send, int milliseconds);
  // No pointer to a frame is kept.
  int (*send)(connection *connection, const proto_header *header, const attachment *attachment);
  int (*receive)(connection *connection, received_message *message);
  // Fails, with the reason, if the daemon has turned the connection away or closed it.
  int (*check)(connection *connection, error_record *error);
  // Drops whatever has not been sent, and frees the connection.
  void (*close)(connection *connection);
} transport;

// The first member of its transport's own record.
struct connection {
  connection *next;
  const transport *transport;
  const char *endpoint;
  int64_t last_id;
  bool encrypted, shares_memory;
  segment ring;                                      // empty until the first job
  int64_t known_segments[CONNECTION_KNOWN_SEGMENTS]; // some that the daemon has, by their numbers
};

// Does not wait for the daemon. TCP is encrypted if NUFFT_SERVER_KEY and NUFFT_CLIENT_KEY are set.
// `endpoint` must outlive the connection.
int zeromq_open(void *context, const char *endpoint, connection **opened, error_record *error);

// 0, or an errno: ENOENT if the endpoint has no local socket, as when it is forwarded by ssh.
int local_socket_open(const char *endpoint, connection **opened);

#endif
