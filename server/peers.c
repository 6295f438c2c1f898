#include "server/peers.h"

#include "core/job/clock.h"
#include "server/calls.h"

#include <stdlib.h>
#include <string.h>

// A connection may have closed before its first message was read, and then no closure will match
// it. So each peer is sent one message, this long after it appears, to see that it can be reached.
enum { PROBE_SECONDS = 1 };

void peer_send(service *service, peer *peer, const proto_message *message, zmq_msg_t *frames,
               int frame_count) {
  if (!peer->lost && !wire_send(service->wire, &peer->sender, message, frames, frame_count))
    peer->lost = true;
}

proto_message peer_done_message(int64_t id, const job_error *verdict) {
  proto_message done = {.kind = PROTO_DONE, .id = id, .status = verdict->code};
  memcpy(done.text, verdict->message, sizeof done.text);
  return done;
}

void peer_send_error(service *service, peer *peer, int64_t id, const job_error *error) {
  proto_message done = peer_done_message(id, error);
  peer_send(service, peer, &done, NULL, 0);
}

static const job_error revocation = {NUFFT_ERROR_CONNECTION,
                                     "the server has revoked the key in NUFFT_CLIENT_KEY"};

static bool is_revoked(const service *service, const wire_sender *sender) {
  return service->wire->keys && !sender->local &&
         !keyring_find(service->settings->policy.clients, sender->user);
}

int peer_check(const peer *peer, job_error *error) {
  if (!peer->revoked) return NUFFT_OK;
  *error = revocation;
  return error->code;
}

void peers_mark_closures(service *service) {
  for (int descriptor; (descriptor = wire_next_closure(service->wire)) >= 0;)
    for (peer *peer = service->peers; peer; peer = peer->next)
      if (peer->sender.descriptor == descriptor) peer->lost = true;
}

peer *peer_find(service *service, const wire_sender *sender) {
  // Closures first, so that a new connection inherits nothing from one with its descriptor or
  // route.
  peers_mark_closures(service);
  for (peer *peer = service->peers; peer; peer = peer->next) {
    if (peer->lost || peer->sender.route_bytes != sender->route_bytes ||
        memcmp(peer->sender.route, sender->route, sender->route_bytes) != 0)
      continue;
    if (peer->sender.descriptor == sender->descriptor) return peer;
    peer->lost = true;
  }
  peer *added = malloc(sizeof *added);
  if (!added) return NULL;
  *added = (peer){.next = service->peers,
                  .sender = *sender,
                  .probe_time = job_clock() + PROBE_SECONDS,
                  .revoked = is_revoked(service, sender)};
  return service->peers = added;
}

// The session's points go with the last of its connections.
static void evict(service *service, peer *peer, const job_error *reason) {
  for (int i = 0; i < PEER_MAX_CALLS; i++)
    if (peer->calls[i]) call_abandon(service, peer->calls[i], reason);
  session_leave(&service->sessions, peer->session);
  peer->session = NULL;
}

static void remove_peer(service *service, peer **link, const job_error *reason) {
  peer *peer = *link;
  *link = peer->next;
  evict(service, peer, reason);
  free(peer);
}

void peers_remove_all(service *service, const job_error *reason) {
  while (service->peers) remove_peer(service, &service->peers, reason);
}

void peers_review_keys(service *service) {
  for (peer *peer = service->peers; peer; peer = peer->next) {
    peer->revoked = is_revoked(service, &peer->sender);
    if (peer->revoked) evict(service, peer, &revocation);
  }
}

long peers_tend(service *service) {
  static const job_error loss = {NUFFT_ERROR_CONNECTION, "the connection was lost"};
  double now = job_clock();
  long timeout = -1;
  for (peer **link = &service->peers; *link;) {
    peer *peer = *link;
    if (peer->probe_time > now) {
      timeout = 1000L * PROBE_SECONDS / 4;
    } else if (peer->probe_time > 0) {
      peer->probe_time = 0;
      peer_send(service, peer, &(proto_message){.kind = PROTO_PROGRESS}, NULL, 0);
    }
    if (peer->lost)
      remove_peer(service, link, &loss);
    else
      link = &peer->next;
  }
  return timeout;
}
