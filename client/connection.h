// One socket to a daemon, with its keys. It belongs to one call at a time.
#ifndef NUFFT_CLIENT_CONNECTION_H
#define NUFFT_CLIENT_CONNECTION_H

#include "proto/key.h"

typedef struct connection {
  struct connection *next;
  const char *endpoint;
  void *socket;  // a DEALER that accepts messages only while it is connected
  void *monitor; // of failed handshakes; NULL on ipc
  bool encrypted;
  curve_key public_key;
  int64_t last_id;
} connection;

// Does not wait for the daemon. TCP is encrypted if NUFFT_SERVER_KEY and NUFFT_CLIENT_KEY are set.
// `endpoint` must outlive the connection.
int connection_open(void *context, const char *endpoint, connection **opened, job_error *error);

// Drops whatever has not been sent.
void connection_close(connection *connection);

// Fails, with the reason, if the daemon has turned the connection away. Does not block.
int connection_check(connection *connection, job_error *error);

#endif
