#include "server/peers.h"

#include "core/base/clock.h"
#include "proto/packet.h"
#include "server/calls.h"
#include "server/log.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A ZeroMQ connection may have closed before its first message was read, and then no closure will
// match it. So each is sent one message, this long after it appears, to see that it can be reached.
enum { PROBE_SECONDS = 1 };

static const error_record revocation =
    ERROR_RECORD(NUFFT_ERROR_CONNECTION, "the server has revoked the key in NUFFT_CLIENT_KEY");

void peer_mark_lost(service *service, peer *peer) { peer->lost = service->has_lost_peers = true; }

static bool send_direct(const peer *peer, const proto_message *message) {
  proto_header header;
  error_record error;
  return !proto_encode(message, &header, &error) &&
         !packet_send(peer->sender.descriptor, &header, -1);
}

void peer_send(service *service, peer *peer, const proto_message *message, zmq_msg_t *frames,
               int frame_count) {
  if (peer->lost) return;
  bool sent = peer->direct ? send_direct(peer, message)
                           : wire_send(service->wire, &peer->sender, message, frames, frame_count);
  if (!sent) peer_mark_lost(service, peer);
}

proto_message peer_done_message(int64_t id, const error_record *verdict) {
  proto_message done = {.kind = PROTO_DONE, .id = id};
  proto_describe_error(&done, verdict);
  return done;
}

void peer_send_error(service *service, peer *peer, int64_t id, const error_record *error,
                     proto_retry retry) {
  proto_message done = peer_done_message(id, error);
  done.retry = retry;
  peer_send(service, peer, &done, NULL, 0);
}

static bool is_revoked(const service *service, const wire_sender *sender) {
  return service->wire->keys && !sender->local &&
         !keyring_find(service->settings->policy.clients, sender->user);
}

int peer_enter(service *service, peer *peer, const char *token, error_record *error) {
  if (!peer->revoked)
    return session_join(service, peer->user, &peer->sender, token, &peer->session, error);
  *error = revocation;
  return error->code;
}

int peer_admit(service *service, peer *peer, error_record *error) {
  if (peer->admitted) return NUFFT_OK;
  int status = user_check(service, peer->user, QUOTA_CONNECTIONS, 1, error);
  peer->admitted = !status;
  peer->user->used[QUOTA_CONNECTIONS] += peer->admitted;
  return status;
}

void peers_mark_closures(service *service) {
  peer *peer;
  for (int descriptor; (descriptor = wire_next_closure(service->wire)) >= 0;)
    LIST_FOREACH (peer, &service->peers, link)
      if (!peer->direct && peer->sender.descriptor == descriptor) peer_mark_lost(service, peer);
}

peer *peer_add(service *service, const wire_sender *sender, bool direct) {
  user *user = user_find(service, sender);
  peer *added = user ? malloc(sizeof *added) : NULL;
  if (!added) return NULL;
  *added = (peer){.sender = *sender,
                  .direct = direct,
                  .user = user,
                  .probe_time = direct ? 0 : clock_seconds() + PROBE_SECONDS,
                  .revoked = is_revoked(service, sender)};
  user->peers++;
  LIST_INSERT_HEAD(&service->peers, added, link);
  return added;
}

peer *peer_find(service *service, const wire_sender *sender) {
  // Closures first, so that a new connection inherits nothing from one with its descriptor or
  // route.
  peers_mark_closures(service);
  peer *peer;
  LIST_FOREACH (peer, &service->peers, link) {
    if (peer->direct || peer->lost || peer->sender.route_bytes != sender->route_bytes ||
        memcmp(peer->sender.route, sender->route, sender->route_bytes) != 0)
      continue;
    if (peer->sender.descriptor == sender->descriptor) return peer;
    peer_mark_lost(service, peer);
  }
  return peer_add(service, sender, false);
}

// The session's points go with the last of its connections. A direct connection is closed, which
// tells its client that the segments are gone too.
static void evict(service *service, peer *peer, const error_record *reason, proto_retry retry) {
  for (int i = 0; i < PEER_MAX_CALLS; i++)
    if (peer->calls[i]) call_abandon(peer->calls[i], reason, retry);
  session_leave(service, peer->session);
  peer->session = NULL;
  if (peer->direct) peer_mark_lost(service, peer);
}

static void remove_peer(service *service, peer *peer, const error_record *reason) {
  evict(service, peer, reason, PROTO_RETRY_ONCE);
  LIST_REMOVE(peer, link);
  holding_drop((holding *)peer->ring);
  peer->user->peers--;
  peer->user->used[QUOTA_CONNECTIONS] -= peer->admitted;
  if (peer->direct) close(peer->sender.descriptor);
  free(peer);
}

void peers_remove_all(service *service, const error_record *reason) {
  for (peer *peer = LIST_FIRST(&service->peers), *next; peer; peer = next) {
    next = LIST_NEXT(peer, link);
    remove_peer(service, peer, reason);
  }
}

void peers_remove_lost(service *service) {
  static const error_record loss = ERROR_RECORD(NUFFT_ERROR_CONNECTION, "the connection was lost");
  if (!service->has_lost_peers) return;
  for (peer *peer = LIST_FIRST(&service->peers), *next; peer; peer = next) {
    next = LIST_NEXT(peer, link);
    if (peer->lost) remove_peer(service, peer, &loss);
  }
  service->has_lost_peers = false;
}

void peers_evict_session(service *service, session *session, const error_record *reason) {
  // As one more connection, so that the session outlasts the search.
  session->connections++;
  peer *peer;
  LIST_FOREACH (peer, &service->peers, link)
    if (peer->session == session) evict(service, peer, reason, PROTO_RETRY_NEVER);
  session_leave(service, session);
}

void peers_review_keys(service *service) {
  peer *peer;
  LIST_FOREACH (peer, &service->peers, link) {
    peer->revoked = is_revoked(service, &peer->sender);
    if (peer->revoked) evict(service, peer, &revocation, PROTO_RETRY_NEVER);
  }
}

void peers_tend(service *service) {
  static const error_record expiry =
      ERROR_RECORD(NUFFT_ERROR_CONNECTION, "the client's lease ran out");
  double now = clock_seconds();
  peer *peer;
  LIST_FOREACH (peer, &service->peers, link) {
    if (peer->probe_time > 0 && peer->probe_time <= now) {
      peer->probe_time = 0;
      peer_send(service, peer, &(proto_message){.kind = PROTO_PROGRESS}, NULL, 0);
    }
    session *session = peer->session;
    if (!session || peer->sender.local ||
        now - session->last_heard <= service->settings->lease_seconds)
      continue;
    log_line(LOG_INFO, "the lease of client %lld (%s) ran out", (long long)session->number,
             peer->user->name);
    peers_evict_session(service, session, &expiry);
  }
}
