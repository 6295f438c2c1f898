#include "client/connection.h"

#include "proto/endpoint.h"
#include "proto/message.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <zmq.h>

static int fail_to_connect(const connection *connection, job_error *error) {
  return job_fail(error, NUFFT_ERROR_CONNECTION, "cannot connect to %s: %s", connection->endpoint,
                  zmq_strerror(errno));
}

static bool set_option(void *socket, int option, int value) {
  return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static bool set_key(void *socket, int option, const curve_key *key) {
  return zmq_setsockopt(socket, option, key->bytes, KEY_BYTES) == 0;
}

static int set_keys(connection *connection, job_error *error) {
  static const char server_name[] = "NUFFT_SERVER_KEY", client_name[] = "NUFFT_CLIENT_KEY";
  const char *server = getenv(server_name), *client = getenv(client_name);
  bool has_server = server && *server, has_client = client && *client;
  if (has_server != has_client)
    return job_fail(error, NUFFT_ERROR_ARGUMENT, "%s is set, so %s must be set too",
                    has_server ? server_name : client_name, has_server ? client_name : server_name);
  if (!has_server) return NUFFT_OK;
  curve_key server_key;
  key_pair own;
  int status = key_parse(server, server_name, &server_key, error);
  if (!status) status = key_pair_load(client, client_name, &own, error);
  if (status) return status;
  connection->encrypted = true;
  connection->public_key = own.public_key;
  void *socket = connection->socket;
  return set_key(socket, ZMQ_CURVE_SERVERKEY, &server_key) &&
                 set_key(socket, ZMQ_CURVE_PUBLICKEY, &own.public_key) &&
                 set_key(socket, ZMQ_CURVE_SECRETKEY, &own.secret_key)
             ? NUFFT_OK
             : fail_to_connect(connection, error);
}

// ZeroMQ does not reconnect after either event, so they cannot pile up while the connection idles.
static bool watch_handshakes(void *context, connection *connection) {
  static atomic_ullong serial;
  char name[48];
  snprintf(name, sizeof name, "inproc://handshakes-%llu", ++serial);
  int events = ZMQ_EVENT_HANDSHAKE_FAILED_AUTH | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL;
  connection->monitor = zmq_socket(context, ZMQ_PAIR);
  return connection->monitor && zmq_socket_monitor(connection->socket, name, events) == 0 &&
         zmq_connect(connection->monitor, name) == 0;
}

static int connect_socket(void *context, connection *connection, job_error *error) {
  const int64_t frame_limit = PROTO_FRAME_LIMIT;
  void *socket = connection->socket = zmq_socket(context, ZMQ_DEALER);
  // With ZMQ_IMMEDIATE, what was queued for a dead daemon is not replayed to its successor.
  if (!socket || !set_option(socket, ZMQ_LINGER, 0) || !set_option(socket, ZMQ_IMMEDIATE, 1) ||
      !set_option(socket, ZMQ_IPV6, endpoint_is_ipv6(connection->endpoint)) ||
      zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &frame_limit, sizeof frame_limit) != 0)
    return fail_to_connect(connection, error);
  if (!endpoint_path(connection->endpoint)) {
    int status = set_keys(connection, error);
    if (status) return status;
    if (!watch_handshakes(context, connection)) return fail_to_connect(connection, error);
  }
  return zmq_connect(socket, connection->endpoint) ? fail_to_connect(connection, error) : NUFFT_OK;
}

int connection_open(void *context, const char *endpoint, connection **opened, job_error *error) {
  connection *fresh = calloc(1, sizeof *fresh);
  if (!fresh) return job_no_host_memory(error);
  fresh->endpoint = endpoint;
  int status = connect_socket(context, fresh, error);
  if (status)
    connection_close(fresh);
  else
    *opened = fresh;
  return status;
}

void connection_close(connection *connection) {
  if (connection->monitor) {
    // An event with no one to read it would block the I/O thread for ever.
    zmq_socket_monitor(connection->socket, NULL, 0);
    zmq_close(connection->monitor);
  }
  if (connection->socket) zmq_close(connection->socket);
  free(connection);
}

int connection_check(connection *connection, job_error *error) {
  uint16_t event = 0; // the start of an event's first frame
  if (!connection->monitor || zmq_recv(connection->monitor, &event, sizeof event, ZMQ_DONTWAIT) < 0)
    return NUFFT_OK;
  if (event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH)
    return job_fail(error, NUFFT_ERROR_CONNECTION,
                    "the server at %s rejected the key in NUFFT_CLIENT_KEY; ask its administrator "
                    "to admit %s",
                    connection->endpoint, key_format(&connection->public_key).text);
  return job_fail(error, NUFFT_ERROR_CONNECTION, "the server at %s %s", connection->endpoint,
                  connection->encrypted ? "does not encrypt, but NUFFT_SERVER_KEY asks that it does"
                                        : "needs keys; set NUFFT_SERVER_KEY and NUFFT_CLIENT_KEY");
}
