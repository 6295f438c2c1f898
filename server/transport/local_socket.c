#include "server/transport/local_socket.h"

#include "proto/packet.h"
#include "server/monitoring/log.h"
#include "server/transport/descriptors.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

// So that finished work is sent out even while requests flood in.
enum { PACKETS_PER_TURN = 64 };

// Its poll items.
enum { PACKETS, FIRST_LISTENER };

typedef struct local_socket {
  transport transport;
  int poller; // an epoll descriptor, over the connections
  int listener_count;
  int listeners[SETTINGS_MAX_LISTENERS];
  bool paused; // from finding no room for a connection, until one ends or the next tick
} local_socket;

static int open_transport(const transport_setup *setup, transport **opened, error_record *error) {
  local_socket *own = malloc(sizeof *own);
  if (!own) return error_no_host_memory(error);
  *own = (local_socket){{&local_socket_ops, setup}, .poller = epoll_create1(EPOLL_CLOEXEC)};
  *opened = &own->transport;
  if (own->poller >= 0) return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_MEMORY, "cannot start serving: %s", strerror(errno));
}

static void close_transport(transport *transport) {
  local_socket *own = (local_socket *)transport;
  for (int i = 0; i < own->listener_count; i++) close(own->listeners[i]);
  if (own->poller >= 0) close(own->poller);
  free(own);
}

static int listen_on(transport *transport, char endpoint[ENDPOINT_BYTES], error_record *error) {
  local_socket *own = (local_socket *)transport;
  struct sockaddr_un address;
  if (!endpoint_path(endpoint)) return NUFFT_OK;
  if (!packet_address(endpoint, &address)) {
    log_line(LOG_WARNING, "%s is too long a path to add .shm to, so it will not use shared memory",
             endpoint);
    return NUFFT_OK;
  }
  struct stat info;
  if (lstat(address.sun_path, &info) == 0 && S_ISSOCK(info.st_mode)) unlink(address.sun_path);
  int socket = packet_socket();
  if (socket >= 0) own->listeners[own->listener_count++] = socket;
  if (socket >= 0 && bind(socket, (struct sockaddr *)&address, sizeof address) == 0 &&
      listen(socket, SOMAXCONN) == 0)
    return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_CONNECTION, "cannot listen on %s: %s", address.sun_path,
                     strerror(errno));
}

static void disconnect(connection *connection) {
  ((local_socket *)connection->transport)->paused = false;
  close(connection->descriptor);
  free(connection);
}

// True if the handler has taken it.
static bool add_connection(local_socket *own, connection *added, int socket) {
  struct ucred peer;
  socklen_t size = sizeof peer;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return false;
  *added =
      (connection){&own->transport, {.local = true, .process = peer.pid}, .descriptor = socket};
  snprintf(added->credentials.user, sizeof added->credentials.user, "%u", peer.uid);
  const transport_setup *setup = own->transport.setup;
  struct epoll_event event = {.events = EPOLLIN, .data.ptr = added};
  return epoll_ctl(own->poller, EPOLL_CTL_ADD, socket, &event) == 0 &&
         setup->on_connect(setup->context, added);
}

// False if the process has no descriptor or memory left for it.
static bool accept_connection(local_socket *own, int listener) {
  // It can wait in the backlog until it can be answered.
  if (!descriptors_can_accept()) return false;
  int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (socket < 0) return errno == EAGAIN || errno == ECONNABORTED;
  connection *added = malloc(sizeof *added);
  if (added && add_connection(own, added, socket)) return true;
  free(added);
  close(socket);
  return false;
}

static void receive_packet(connection *connection) {
  const transport_setup *setup = connection->transport->setup;
  proto_header header;
  received_message message = {.header = header.data};
  int cause = packet_receive(connection->descriptor, &header, &message.descriptor);
  if (!cause) {
    message.header_bytes = header.bytes;
    setup->on_message(setup->context, connection, &message);
  } else if (cause != EAGAIN) {
    connection_mark_lost(connection);
  }
  if (message.descriptor >= 0) close(message.descriptor);
}

// One from each connection that has any.
static void receive_packets(const local_socket *own) {
  struct epoll_event events[PACKETS_PER_TURN];
  int count = epoll_wait(own->poller, events, PACKETS_PER_TURN, 0);
  for (int i = 0; i < count; i++) {
    connection *connection = events[i].data.ptr;
    // What a client asked before it gave up is not done: its arrays may be in other use by now.
    if (events[i].events & EPOLLHUP) connection_mark_lost(connection);
    if (!connection->lost) receive_packet(connection);
  }
}

static int list_poll_items(transport *transport, zmq_pollitem_t *items) {
  const local_socket *own = (local_socket *)transport;
  items[PACKETS] = (zmq_pollitem_t){.fd = own->poller, .events = ZMQ_POLLIN};
  for (int i = 0; i < own->listener_count; i++)
    items[FIRST_LISTENER + i] =
        (zmq_pollitem_t){.fd = own->listeners[i], .events = own->paused ? 0 : ZMQ_POLLIN};
  return FIRST_LISTENER + own->listener_count;
}

static void serve(transport *transport, const zmq_pollitem_t *items) {
  local_socket *own = (local_socket *)transport;
  for (int i = 0; i < own->listener_count; i++)
    if (items[FIRST_LISTENER + i].revents && !accept_connection(own, own->listeners[i]))
      own->paused = true;
  if (items[PACKETS].revents) receive_packets(own);
}

static void tick(transport *transport) { ((local_socket *)transport)->paused = false; }

static bool send_packet(connection *connection, const proto_header *header, zmq_msg_t *frames,
                        int frame_count) {
  (void)frames, (void)frame_count;
  return !packet_send(connection->descriptor, header, -1);
}

const transport_ops local_socket_ops = {.shares_memory = true,
                                        .can_disconnect = true,
                                        .open = open_transport,
                                        .listen = listen_on,
                                        .list_poll_items = list_poll_items,
                                        .serve = serve,
                                        .tick = tick,
                                        .send = send_packet,
                                        .disconnect = disconnect,
                                        .close = close_transport};
