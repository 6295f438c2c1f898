// The transport of the local socket, PATH.shm.
#include "client/lib/process.h"
#include "client/lib/remote/connection.h"
#include "core/base/spinner.h"
#include "proto/packet.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

// Going to sleep and being woken can take a quarter of a small job's time. So a connection whose
// last answer came within this spins for the next.
static const double spin_seconds = 500e-6;

typedef struct local_socket {
  connection connection;
  LIST_ENTRY(local_socket) link;
  int socket;
  spinner spinner;
  bool was_quick;
} local_socket;

// Under the process lock.
static LIST_HEAD(, local_socket) all_open;

// Or the daemon would not see a parent's death for as long as its child lived.
static void close_inherited(void) {
  local_socket *inherited;
  LIST_FOREACH (inherited, &all_open, link) {
    if (inherited->socket >= 0) close(inherited->socket);
    inherited->socket = -1;
  }
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, close_inherited);
}

static int socket_of(const connection *connection) {
  return ((const local_socket *)connection)->socket;
}

static int wait_for(connection *connection, bool to_send, int milliseconds) {
  struct pollfd item = {.fd = socket_of(connection), .events = to_send ? POLLOUT : POLLIN};
  local_socket *own = (local_socket *)connection;
  int count = 0;
  for (bool spins = spinner_start(&own->spinner, spin_seconds) && own->was_quick; spins;)
    spins = !(count = poll(&item, 1, 0)) && spinner_turn(&own->spinner);
  if (!count) count = poll(&item, 1, milliseconds);
  own->was_quick = clock_seconds() < own->spinner.end;
  return count < 0 ? errno : count == 0 ? EAGAIN : 0;
}

// A daemon that has closed the connection may have said why first, so that is left to `receive`.
static int send_packet(connection *connection, const proto_header *header,
                       const attachment *attachment) {
  int cause = packet_send(socket_of(connection), header,
                          attachment->segment ? attachment->segment->descriptor : -1);
  return cause == EPIPE || cause == ECONNRESET ? 0 : cause;
}

static int receive(connection *connection, received_message *message) {
  int descriptor = -1;
  int cause = packet_receive(socket_of(connection), &message->header, &descriptor);
  if (descriptor >= 0) close(descriptor);
  return cause;
}

static int check(connection *connection, error_record *error) {
  struct pollfd item = {.fd = socket_of(connection)};
  if (poll(&item, 1, 0) <= 0) return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_CONNECTION, "the server at %s has closed the connection",
                     connection->endpoint);
}

static void close_local_socket(connection *connection) {
  local_socket *own = (local_socket *)connection;
  process_lock();
  LIST_REMOVE(own, link);
  if (own->socket >= 0) close(own->socket);
  process_unlock();
  segment_destroy(&connection->ring);
  free(own);
}

static const transport local_socket_transport = {wait_for, send_packet, receive, check,
                                                 close_local_socket};

int local_socket_open(const char *endpoint, connection **opened) {
  struct sockaddr_un address;
  if (!packet_address(endpoint, &address)) return ENOENT;
  local_socket *fresh = calloc(1, sizeof *fresh);
  if (!fresh) return ENOMEM;
  fresh->connection = (connection){
      .transport = &local_socket_transport, .endpoint = endpoint, .shares_memory = true};
  process_lock();
  fresh->socket = packet_socket();
  int cause = fresh->socket < 0 ? errno : 0;
  LIST_INSERT_HEAD(&all_open, fresh, link);
  process_unlock();
  if (!cause && connect(fresh->socket, (struct sockaddr *)&address, sizeof address) != 0)
    cause = errno;
  if (cause)
    close_local_socket(&fresh->connection);
  else
    *opened = &fresh->connection;
  return cause;
}
