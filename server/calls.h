// Jobs in flight, as the socket thread sees them: limits, chunks, credits and replies.
// A function that returns an error has sent nothing, and leaves the reply to its caller.
#ifndef NUFFT_SERVER_CALLS_H
#define NUFFT_SERVER_CALLS_H

#include "server/execution.h"
#include "server/peers.h"

typedef struct call {
  TAILQ_ENTRY(call) link;
  service *service;
  user *user;
  peer *peer; // NULL once abandoned
  int64_t id;
  handle *handle;       // that an apply job uses, or a bind job fills
  error_record verdict; // the tolerance warning, or why the job was aborted
  execution execution;

  // For server/admission.c.
  proto_alone alone;
  bool large;       // or alone
  bool queued;      // it has not started yet
  bool had_company; // kept only while it is alone
  double start_time;
  double waiting_since; // for the client; 0 while it is not waiting
  double waited;        // before that

  // What came in while the mover was lent waits here.
  chunk_list arrived;
  int64_t received[JOB_MAX_ARRAYS];
  int64_t input_left;    // bytes
  int64_t client_credit; // what the client may still send
  int64_t credit_lent;   // of the chunks that the mover is writing
  int64_t own_credit;    // what may still be sent to the client
} call;

// NULL if the peer has no job of that id.
call *call_find(const peer *peer, int64_t id);

// Takes a run, bind or apply request.
int call_start(service *service, peer *peer, const proto_message *request, parcel *parcel,
               error_record *error);

// Takes a chunk, credit, ping or cancel message.
int call_continue(call *call, const proto_message *message, parcel *parcel, error_record *error);

// Starts a job that was queued.
void call_admit(call *call);

// Ends the job after its current step, with this error as its reply.
void call_abort(call *call, const error_record *reason);

// Replies at once, and detaches the job from its peer. It is freed after its current step.
void call_abandon(call *call, const error_record *reason, proto_retry retry);

#endif
