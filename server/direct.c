#include "server/direct.h"

#include "proto/packet.h"
#include "server/requests.h"

#include <errno.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PACKETS_PER_TURN = 64 };

// Connections past a user's limit are kept to be told so, but only this many.
enum { SPARE_CONNECTIONS = 64 };

static peer *add_peer(service *service, int socket) {
  struct ucred credentials;
  socklen_t size = sizeof credentials;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) return NULL;
  wire_sender sender = {.descriptor = socket, .local = true, .process = credentials.pid};
  snprintf(sender.user, sizeof sender.user, "%u", credentials.uid);
  return peer_add(service, &sender, true);
}

bool direct_accept(service *service, int listening) {
  int socket = accept4(listening, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (socket < 0) return errno == EAGAIN || errno == ECONNABORTED;
  peer *peer = add_peer(service, socket);
  if (!peer) {
    close(socket);
    return false;
  }
  struct epoll_event event = {.events = EPOLLIN, .data.ptr = peer};
  if (peer->user->peers > user_allowance(service, QUOTA_CONNECTIONS) + SPARE_CONNECTIONS ||
      epoll_ctl(service->poller, EPOLL_CTL_ADD, socket, &event) != 0)
    peer_mark_lost(service, peer);
  return true;
}

static void take_packet(service *service, peer *peer) {
  proto_header header;
  parcel parcel = {0};
  int cause = packet_receive(peer->sender.descriptor, &header, &parcel.descriptor);
  if (!cause)
    request_take(service, peer, header.data, header.bytes, &parcel);
  else if (cause != EAGAIN)
    peer_mark_lost(service, peer);
  if (parcel.descriptor >= 0) close(parcel.descriptor);
}

void direct_take_packets(service *service) {
  struct epoll_event events[PACKETS_PER_TURN];
  int count = epoll_wait(service->poller, events, PACKETS_PER_TURN, 0);
  for (int i = 0; i < count; i++) {
    peer *peer = events[i].data.ptr;
    // What a client asked before it gave up is not done: its arrays may be in other use by now.
    if (events[i].events & EPOLLHUP) peer_mark_lost(service, peer);
    if (!peer->lost) take_packet(service, peer);
  }
}
