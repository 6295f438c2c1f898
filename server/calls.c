#include "server/calls.h"

#include "server/execution.h"

#include <stdlib.h>
#include <string.h>

struct call {
  execution execution;
  bool lent;  // to the scheduler
  peer *peer; // NULL once abandoned
  int64_t id;
  handle *handle;    // that an apply job uses, or a bind job fills
  job_error verdict; // the tolerance warning, or why the job was aborted

  // What came in while the execution was lent waits here.
  chunk_list arrived;
  int64_t received[JOB_MAX_ARRAYS];
  int64_t input_left;    // bytes
  int64_t client_credit; // what the client may still send
  int64_t bytes_lent;    // of the chunks that the execution is writing
  int64_t own_credit;    // what may still be sent to the client
};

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
  chunk_list_clear(&call->arrived);
  chunk_list_clear(&call->execution.outgoing);
  handle_drop(call->handle);
  free(call);
}

// Lends the execution to the scheduler, if it has a step to take.
static void advance(service *service, call *call) {
  if (call->lent) return;
  execution *execution = &call->execution;
  chunk_list *arrived = &call->arrived;
  for (int i = 0; i < arrived->count; i++) {
    call->bytes_lent += (int64_t)zmq_msg_size(&arrived->frames[i]);
    chunk_list_add(&execution->incoming, arrived->arrays[i], arrived->offsets[i],
                   &arrived->frames[i]);
  }
  chunk_list_clear(arrived);
  execution->credit = call->own_credit;
  lane lane = execution_lane(execution);
  call->lent = lane != LANE_NONE;
  if (call->lent) scheduler_submit(service->scheduler, &execution->work, lane);
}

static int accept_chunk(call *call, const char *name, int64_t offset, zmq_msg_t *frame,
                        job_error *error) {
  int index = 0;
  int64_t bytes = (int64_t)zmq_msg_size(frame);
  int status = proto_check_chunk(&call->execution.job, false, call->received, name, offset, bytes,
                                 &index, error);
  if (status || bytes == 0) return status;
  if (bytes > call->client_credit)
    return job_fail(error, NUFFT_ERROR_PROTOCOL,
                    "a chunk of %s has %lld bytes, but the credit left is %lld", name,
                    (long long)bytes, (long long)call->client_credit);
  call->client_credit -= bytes;
  call->received[index] += bytes;
  call->input_left -= bytes;
  chunk_list_add(&call->arrived, index, offset, frame);
  return NUFFT_OK;
}

static int accept_whole_inputs(call *call, const proto_message *request, wire_delivery *delivery,
                               job_error *error) {
  if (delivery->frame_count != request->array_count)
    return job_fail(error, NUFFT_ERROR_PROTOCOL,
                    "the request has %lld array frames, but must have %d, or none",
                    (long long)delivery->frame_count, request->array_count);
  if (!proto_fits_one_message(&call->execution.job, false))
    return job_fail(error, NUFFT_ERROR_PROTOCOL,
                    "an input is larger than %d bytes, so the inputs must follow as chunks",
                    PROTO_CHUNK_BYTES);
  int status = NUFFT_OK;
  for (int i = 0; i < request->array_count && !status; i++)
    status = accept_chunk(call, request->arrays[i].name, 0, &delivery->frames[i], error);
  return status;
}

static int prepare(service *service, call *call, const proto_message *request, job_error *error) {
  peer *peer = call->peer;
  bool applies = request->kind == PROTO_APPLY;
  int status =
      applies ? handle_acquire(&service->sessions, peer->session, request, &call->handle, error)
              : NUFFT_OK;
  if (status) return status;
  job job;
  status = proto_make_job(request, applies ? &call->handle->job : NULL, &job, error);
  if (job_failed(status)) return status;
  if (status) call->verdict = *error;
  if (request->kind == PROTO_BIND && !(call->handle = handle_create(&service->sessions, &job)))
    return job_fail(error, NUFFT_ERROR_MEMORY, "the server has no host memory left");
  execution_init(&call->execution, &service->streams, &job, applies ? call->handle->state : NULL,
                 peer->session ? (void *)peer->session : peer);
  for (int i = 0; i < job.array_count; i++)
    if (!job.arrays[i].output) call->input_left += job.arrays[i].bytes;
  return NUFFT_OK;
}

int call_start(service *service, peer *peer, const proto_message *request, wire_delivery *delivery,
               job_error *error) {
  call **slot = find_slot(peer, NULL);
  if (!slot)
    return job_fail(error, NUFFT_ERROR_SIZE,
                    "this connection has %d jobs in flight, which is the limit", PEER_MAX_CALLS);
  call *call = calloc(1, sizeof *call);
  if (!call) return job_fail(error, NUFFT_ERROR_MEMORY, "the server has no host memory left");
  call->peer = peer;
  call->id = request->id;
  call->client_credit = call->own_credit = PROTO_WINDOW_BYTES;
  int status = prepare(service, call, request, error);
  if (!status && delivery->frame_count > 0)
    status = accept_whole_inputs(call, request, delivery, error);
  if (status) {
    destroy(call);
    return status;
  }
  *slot = call;
  service->jobs_active++;
  advance(service, call);
  return NUFFT_OK;
}

void call_abort(service *service, call *call, const job_error *reason) {
  if (!job_failed(call->verdict.code)) call->verdict = *reason;
  call->execution.cancelled = true;
  advance(service, call);
}

void call_abandon(service *service, call *call, const job_error *reason) {
  peer_send_error(service, call->peer, call->id, reason);
  *find_slot(call->peer, call) = NULL;
  call->peer = NULL;
  call_abort(service, call, reason);
}

int call_continue(service *service, call *call, const proto_message *message,
                  wire_delivery *delivery, job_error *error) {
  int status = NUFFT_OK;
  switch (message->kind) {
  case PROTO_PING: {
    proto_message reply = {
        .kind = PROTO_PROGRESS, .id = call->id, .fraction = call->execution.progress};
    peer_send(service, call->peer, &reply, NULL, 0);
    break;
  }
  case PROTO_CHUNK:
    status = delivery->frame_count == 1
                 ? accept_chunk(call, message->array, message->offset, delivery->frames, error)
                 : job_fail(error, NUFFT_ERROR_PROTOCOL,
                            "a chunk has %lld array frames, but must have one",
                            (long long)delivery->frame_count);
    break;
  case PROTO_CREDIT:
    status = proto_add_credit(&call->own_credit, message->bytes, error);
    break;
  case PROTO_CANCEL:
    return job_fail(error, NUFFT_ERROR_CANCELLED, "the client cancelled the job");
  default:
    return job_fail(error, NUFFT_ERROR_PROTOCOL, "id %lld belongs to a job that is in flight",
                    (long long)call->id);
  }
  if (!status) advance(service, call);
  return status;
}

static void send_chunks(service *service, call *call) {
  chunk_list *chunks = &call->execution.outgoing;
  for (int i = 0; i < chunks->count; i++) {
    proto_message chunk =
        proto_chunk_message(&call->execution.job.arrays[chunks->arrays[i]], chunks->offsets[i]);
    chunk.id = call->id;
    call->own_credit -= (int64_t)zmq_msg_size(&chunks->frames[i]);
    peer_send(service, call->peer, &chunk, &chunks->frames[i], 1);
  }
  chunk_list_clear(chunks);
}

static void return_credit(service *service, call *call) {
  proto_message credit = {.kind = PROTO_CREDIT, .id = call->id, .bytes = call->bytes_lent};
  call->client_credit += call->bytes_lent;
  call->bytes_lent = 0;
  if (credit.bytes > 0 && call->input_left > 0) peer_send(service, call->peer, &credit, NULL, 0);
}

static void send_result(service *service, call *call) {
  execution *execution = &call->execution;
  proto_message done = peer_done_message(call->id, &call->verdict);
  done.compute_seconds = execution->compute_seconds;
  proto_describe_arrays(&done, &execution->job, true);
  if (execution->job.verb == JOB_BIND) {
    done.epoch = service->sessions.epoch;
    done.handle = call->handle->number;
  }
  peer_send(service, call->peer, &done, execution->outgoing.frames, execution->outgoing.count);
}

static void complete(service *service, call *call) {
  execution *execution = &call->execution;
  if (execution->status && !job_failed(call->verdict.code)) call->verdict = execution->error;
  if (execution->job.verb == JOB_BIND) {
    call->handle->state = execution->state;
    if (!job_failed(call->verdict.code))
      handle_publish(call->handle, call->peer->session, &call->verdict);
  }
  bool failed = job_failed(call->verdict.code);
  service->jobs_active--;
  ++*(failed ? &service->jobs_failed : &service->jobs_done);
  if (call->peer) {
    *find_slot(call->peer, call) = NULL;
    if (failed)
      peer_send_error(service, call->peer, call->id, &call->verdict);
    else
      send_result(service, call);
  }
  destroy(call);
}

void call_collect(service *service, work *work) {
  call *call = (struct call *)work;
  execution *execution = &call->execution;
  call->lent = false;
  if (!execution->cancelled) {
    if (!proto_fits_one_message(&execution->job, true)) send_chunks(service, call);
    return_credit(service, call);
  }
  if (execution->stage == EXECUTION_FINISHED)
    complete(service, call);
  else
    advance(service, call);
}
