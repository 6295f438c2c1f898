// Jobs in flight, as the socket thread sees them: admission, chunks, credits and replies.
// A function that returns an error has sent nothing, and leaves the reply to its caller.
#ifndef NUFFT_SERVER_CALLS_H
#define NUFFT_SERVER_CALLS_H

#include "server/peers.h"

typedef struct call call;

// NULL if the peer has no job of that id.
call *call_find(const peer *peer, int64_t id);

// Admits a run, bind or apply request.
int call_start(service *service, peer *peer, const proto_message *request, wire_delivery *delivery,
               job_error *error);

// Takes a chunk, credit, ping or cancel message.
int call_continue(service *service, call *call, const proto_message *message,
                  wire_delivery *delivery, job_error *error);

// Ends the job after its current step, with this error as its reply.
void call_abort(service *service, call *call, const job_error *reason);

// Replies at once, and detaches the job from its peer. It is freed after its current step.
void call_abandon(service *service, call *call, const job_error *reason);

// Takes back work from the scheduler.
void call_collect(service *service, work *work);

#endif
