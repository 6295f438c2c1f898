#include "server/calls.h"

#include "core/base/clock.h"
#include "server/admission.h"
#include "server/intake.h"

#include <stdlib.h>

call *call_find(const peer *peer, int64_t id) {
  for (int i = 0; i < PEER_MAX_CALLS; i++)
    if (peer->calls[i] && peer->calls[i]->id == id) return peer->calls[i];
  return NULL;
}

// The peer's entry for the call or, for NULL, a free one.
static call **find_slot(peer *peer, const call *call) {
  for (int i = 0; i < PEER_MAX_CALLS; i++)
    if (peer->calls[i] == call) return &peer->calls[i];
  return NULL;
}

static void destroy(call *call) {
  transfer *transfer = &call->execution.transfer;
  chunk_list_clear(&call->arrived);
  chunk_list_clear(&transfer->incoming);
  chunk_list_clear(&transfer->outgoing);
  for (int i = 0; i < JOB_MAX_ARRAYS; i++) holding_drop((holding *)transfer->placements[i].segment);
  holding_drop((holding *)transfer->ring);
  holding_drop((holding *)call->handle);
  free(call);
}

// Lends the execution to the scheduler, if it has a step to take.
static void advance(call *call) {
  if (call->queued) return;
  transfer *transfer = &call->execution.transfer;
  if (!call->execution.mover.work.lent) {
    for (int i = 0; i < call->arrived.count; i++)
      call->credit_lent += proto_chunk_cost(transfer->channel, call->arrived.chunks[i].bytes);
    chunk_list_take(&transfer->incoming, &call->arrived);
    transfer->credit = call->own_credit;
  }
  bool busy = execution_advance(&call->execution, call->service->scheduler);
  if (busy == (call->waiting_since == 0)) return;
  if (busy) call->waited += clock_seconds() - call->waiting_since;
  call->waiting_since = busy ? 0 : clock_seconds();
}

void call_admit(call *call) {
  call->service->jobs_queued -= call->queued;
  call->queued = false;
  advance(call);
}

void call_abort(call *call, const error_record *reason) {
  if (!is_error(call->verdict.code)) call->verdict = *reason;
  call->execution.stopping = true;
  call_admit(call);
}

static void send_error(call *call, const error_record *reason, proto_retry retry) {
  proto_message done = peer_done_message(call->id, reason);
  done.retry = retry;
  done.alone = retry ? call->alone : PROTO_ALONE_NOT;
  peer_send(call->service, call->peer, &done, NULL, 0);
}

void call_abandon(call *call, const error_record *reason, proto_retry retry) {
  send_error(call, reason, retry);
  *find_slot(call->peer, call) = NULL;
  call->peer = NULL;
  call_abort(call, reason);
}

int call_continue(call *call, const proto_message *message, parcel *parcel, error_record *error) {
  int status = NUFFT_OK;
  switch (message->kind) {
  case PROTO_PING: {
    proto_message reply = {
        .kind = PROTO_PROGRESS, .id = call->id, .fraction = call->execution.progress};
    peer_send(call->service, call->peer, &reply, NULL, 0);
    break;
  }
  case PROTO_CHUNK:
    status = intake_chunk(call, message, parcel, error);
    break;
  case PROTO_CREDIT:
    status = proto_add_credit(call->execution.transfer.channel, &call->own_credit, message->bytes,
                              error);
    break;
  case PROTO_CANCEL:
    return error_raise(error, NUFFT_ERROR_CANCELLED, "the client cancelled the job");
  default:
    return error_raise(error, NUFFT_ERROR_PROTOCOL, "id %lld belongs to a job that is in flight",
                       (long long)call->id);
  }
  if (!status) advance(call);
  return status;
}

static void send_chunks(call *call) {
  transfer *transfer = &call->execution.transfer;
  chunk_list *list = &transfer->outgoing;
  for (int i = 0; i < list->count; i++) {
    const chunk *chunk = &list->chunks[i];
    proto_message message =
        proto_chunk_message(&transfer->job->arrays[chunk->array], chunk->offset, chunk->bytes);
    message.id = call->id;
    call->own_credit -= proto_chunk_cost(transfer->channel, chunk->bytes);
    peer_send(call->service, call->peer, &message, &list->frames[i], 1);
  }
  chunk_list_clear(list);
}

static void return_credit(call *call) {
  if (call->credit_lent > 0 && call->input_left > 0) {
    proto_message credit = {.kind = PROTO_CREDIT, .id = call->id, .bytes = call->credit_lent};
    peer_send(call->service, call->peer, &credit, NULL, 0);
  }
  call->client_credit += call->credit_lent;
  call->credit_lent = 0;
}

static void send_result(call *call) {
  service *service = call->service;
  execution *execution = &call->execution;
  proto_message done = peer_done_message(call->id, &call->verdict);
  done.compute_seconds = execution->compute_seconds;
  proto_describe_arrays(&done, &execution->job, true);
  if (execution->job.verb == NUFFT_BIND) {
    done.epoch = service->epoch;
    done.handle = call->handle->holding.number;
  }
  chunk_list *outputs = &execution->transfer.outgoing;
  peer_send(service, call->peer, &done, outputs->frames, outputs->count);
  service->latencies[service->jobs_done++ % SERVICE_LATENCIES] = clock_seconds() - call->start_time;
  call->peer->session->jobs_done++;
  if (!call->peer->direct) service->last_delivery = clock_seconds();
}

static void send_failure(call *call) {
  service *service = call->service;
  proto_retry retry = PROTO_RETRY_NEVER;
  if (call->execution.poisoned)
    retry = PROTO_RETRY_ONCE;
  else if (call->verdict.code == NUFFT_ERROR_MEMORY && admission_make_room(call))
    retry = PROTO_RETRY_FREELY;
  service->jobs_failed += retry != PROTO_RETRY_FREELY;
  send_error(call, &call->verdict, retry);
}

static void complete(call *call) {
  service *service = call->service;
  execution *execution = &call->execution;
  if (execution->error.code && !is_error(call->verdict.code)) call->verdict = execution->error;
  if (execution->poisoned) service->fault = execution->error;
  if (execution->job.verb == NUFFT_BIND) {
    call->handle->state = execution->state;
    if (!is_error(call->verdict.code))
      shelf_add(&call->peer->session->handles, &call->handle->holding, &call->verdict);
  }
  TAILQ_REMOVE(&service->calls, call, link);
  service->jobs_active--;
  service->jobs_alone -= call->alone != PROTO_ALONE_NOT;
  call->user->used[QUOTA_JOBS]--;
  upkeep_note_activity(service);
  if (call->peer) {
    *find_slot(call->peer, call) = NULL;
    (is_error(call->verdict.code) ? send_failure : send_result)(call);
  } else {
    service->jobs_failed++;
  }
  destroy(call);
}

static void collect(work *work) {
  call *call = work->owner;
  execution *execution = &call->execution;
  if (work == &execution->mover.work && !execution->stopping && !execution->mover.error.code) {
    if (!execution->transfer.replies_whole) send_chunks(call);
    return_credit(call);
    // Planning may have shown that its workspace is not small.
    call->large |= !execution->small;
  }
  advance(call);
  if (execution_is_over(execution)) complete(call);
}

int call_start(service *service, peer *peer, const proto_message *request, parcel *parcel,
               error_record *error) {
  call **slot = find_slot(peer, NULL);
  if (!slot)
    return error_raise(error, NUFFT_ERROR_SIZE,
                       "this connection has %d jobs in flight, which is the limit", PEER_MAX_CALLS);
  if (request->alone < PROTO_ALONE_NOT || request->alone > PROTO_ALONE_ENTIRELY)
    return error_raise(error, NUFFT_ERROR_PROTOCOL, "alone is %lld, but must be 0, 1 or 2",
                       (long long)request->alone);
  int status = user_check(service, peer->user, QUOTA_JOBS, 1, error);
  if (status) return status;
  call *call = calloc(1, sizeof *call);
  if (!call) return error_no_host_memory(error);
  call->service = service;
  call->user = peer->user;
  call->peer = peer;
  call->id = request->id;
  call->alone = (proto_alone)request->alone;
  call->start_time = clock_seconds();
  status = intake_request(call, request, parcel, error);
  if (status) {
    destroy(call);
    return status;
  }
  work pattern = {.account = &call->user->account, .collect = collect, .owner = call};
  execution_prepare(&call->execution, &pattern, call->input_left == 0);
  *slot = call;
  TAILQ_INSERT_TAIL(&service->calls, call, link);
  service->jobs_active++;
  call->user->used[QUOTA_JOBS]++;
  service->jobs_alone += call->alone != PROTO_ALONE_NOT;
  call->large = call->alone || !call->execution.small;
  call->queued = call->large || service->jobs_alone > 0;
  service->jobs_queued += call->queued;
  advance(call);
  return NUFFT_OK;
}
