// The connections that have sent a message: finding them, answering them and forgetting them.
// All of this belongs to the socket thread.
#ifndef NUFFT_SERVER_PEERS_H
#define NUFFT_SERVER_PEERS_H

#include "server/service.h"

enum { PEER_MAX_CALLS = 8 };

// One connection.
typedef struct peer {
  struct peer *next;
  wire_sender sender;
  session *session; // NULL until a request names one
  struct call *calls[PEER_MAX_CALLS];
  double probe_time; // 0 once it has been probed
  bool lost;
  bool revoked; // its key; ZeroMQ cannot close one connection, so its requests are refused
} peer;

// Adds it if it is new. NULL if there is no memory for that.
peer *peer_find(service *service, const wire_sender *sender);

// Fails if the peer may not make requests.
int peer_check(const peer *peer, job_error *error);

// A peer that cannot take the message is marked as lost.
void peer_send(service *service, peer *peer, const proto_message *message, zmq_msg_t *frames,
               int frame_count);
proto_message peer_done_message(int64_t id, const job_error *verdict);
void peer_send_error(service *service, peer *peer, int64_t id, const job_error *error);

void peers_mark_closures(service *service);

// Probes the peers that are due, and removes the lost. Returns how long the loop may sleep, in ms.
long peers_tend(service *service);

// After a reload: takes jobs and points from the peers whose keys are gone.
void peers_review_keys(service *service);

// Fails every job with that reason, and frees all that the peers held.
void peers_remove_all(service *service, const job_error *reason);

#endif
