// The connections, of ZeroMQ or direct: finding them, answering them and forgetting them.
// All of this belongs to the socket thread.
#ifndef NUFFT_SERVER_PEERS_H
#define NUFFT_SERVER_PEERS_H

#include "server/segments.h"
#include "server/sessions.h"

enum { PEER_MAX_CALLS = 8 };

// One connection.
typedef struct peer {
  LIST_ENTRY(peer) link;
  wire_sender sender;
  bool direct; // then it owns the sender's descriptor
  user *user;
  session *session; // NULL until its first request
  segment *ring;
  struct call *calls[PEER_MAX_CALLS];
  double probe_time; // 0 once it has been probed
  bool admitted;     // it counts among its user's connections
  bool lost;
  bool revoked; // its key; ZeroMQ cannot close one connection, so its requests are refused
} peer;

// What came with a header. Its taker may empty the frames, and replace the descriptor by -1.
typedef struct parcel {
  zmq_msg_t *frames; // the first JOB_MAX_ARRAYS
  int64_t frame_count;
  int descriptor;
} parcel;

// NULL if there is no memory for it.
peer *peer_add(service *service, const wire_sender *sender, bool direct);

// The peer of a ZeroMQ message, which is added if it is new.
peer *peer_find(service *service, const wire_sender *sender);

// Fails if the peer may not make requests, and otherwise puts it into the token's session.
int peer_enter(service *service, peer *peer, const char *token, error_record *error);

// Fails if the peer is one more than its user may have. It is refused only once it asks for
// something that costs, so that the user can still find and cancel their clients.
int peer_admit(service *service, peer *peer, error_record *error);

// A peer that cannot take the message is marked as lost.
void peer_send(service *service, peer *peer, const proto_message *message, zmq_msg_t *frames,
               int frame_count);
proto_message peer_done_message(int64_t id, const error_record *verdict);
void peer_send_error(service *service, peer *peer, int64_t id, const error_record *error,
                     proto_retry retry);

void peer_mark_lost(service *service, peer *peer);
void peers_mark_closures(service *service);
void peers_remove_lost(service *service);

// Probes the peers that are due, and ends the leases that have run out.
void peers_tend(service *service);

// Fails the session's jobs with that reason, and frees all that it holds, the session included.
void peers_evict_session(service *service, session *session, const error_record *reason);

// After a reload: takes jobs and points from the peers whose keys are gone.
void peers_review_keys(service *service);

// Fails every job with that reason, and frees all that the peers held.
void peers_remove_all(service *service, const error_record *reason);

#endif
