#include "server/requests.h"

#include "core/job/clock.h"
#include "server/calls.h"

static void send_status(service *service, peer *asker, int64_t id) {
  proto_message done = {.kind = PROTO_DONE,
                        .id = id,
                        .has_figures = true,
                        .figures = {.release = NUFFT_VERSION,
                                    .engine = {.size = sizeof(nufft_core_status)},
                                    .clients = service->sessions.session_count,
                                    .handles = service->sessions.handle_count,
                                    .jobs_active = service->jobs_active,
                                    .jobs_done = service->jobs_done,
                                    .jobs_failed = service->jobs_failed,
                                    .uptime_seconds = job_clock() - service->start_time}};
  for (peer *peer = service->peers; peer; peer = peer->next) done.figures.clients += !peer->session;
  nufft_core_engine_status(service->streams.engine, &done.figures.engine);
  peer_send(service, asker, &done, NULL, 0);
}

static void release_handle(service *service, peer *peer, const proto_message *request) {
  handle *handle = NULL;
  job_error already_gone;
  if (handle_acquire(&service->sessions, peer->session, request, &handle, &already_gone)) return;
  handle_withdraw(handle, peer->session);
  handle_drop(handle);
}

// Takes a message whose id is not that of a job in flight.
static int open_request(service *service, peer *peer, const proto_message *request,
                        wire_delivery *delivery, job_error *error) {
  if (request->id < 1)
    return job_fail(error, NUFFT_ERROR_PROTOCOL, "id is %lld, but must be positive",
                    (long long)request->id);
  int status = peer_check(peer, error);
  if (!status && request->session[0])
    status = session_join(&service->sessions, &delivery->sender, request->session, &peer->session,
                          error);
  if (status) return status;
  switch (request->kind) {
  case PROTO_RUN:
  case PROTO_BIND:
  case PROTO_APPLY:
    status = call_start(service, peer, request, delivery, error);
    if (status) service->jobs_failed++;
    return status;
  case PROTO_RELEASE:
    release_handle(service, peer, request);
    return NUFFT_OK;
  case PROTO_STATUS:
    send_status(service, peer, request->id);
    return NUFFT_OK;
  case PROTO_PING:
    return job_fail(error, NUFFT_ERROR_CONNECTION,
                    "the server has no job %lld: it restarted, or the connection was lost",
                    (long long)request->id);
  case PROTO_CHUNK:
  case PROTO_CREDIT:
  case PROTO_CANCEL:
    return NUFFT_OK; // it crossed its job's end
  default:
    return job_fail(error, NUFFT_ERROR_PROTOCOL, "only the server sends progress and done");
  }
}

void request_take(service *service, wire_delivery *delivery) {
  peer *peer = peer_find(service, &delivery->sender);
  if (!peer) return;
  proto_message message;
  job_error error = {0};
  int status = proto_decode(zmq_msg_data(&delivery->header), zmq_msg_size(&delivery->header),
                            &message, &error);
  call *call = call_find(peer, message.id);
  if (!status)
    status = call ? call_continue(service, call, &message, delivery, &error)
                  : open_request(service, peer, &message, delivery, &error);
  if (status && call)
    call_abort(service, call, &error);
  else if (status)
    peer_send_error(service, peer, message.id, &error);
}
