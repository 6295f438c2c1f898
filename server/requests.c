#include "server/requests.h"

#include "core/base/clock.h"
#include "server/calls.h"
#include "server/log.h"
#include "server/reports.h"

static int share(service *service, peer *peer, int64_t number, parcel *parcel,
                 error_record *error) {
  shelf *segments = &peer->session->segments;
  int status = peer_admit(service, peer, error);
  if (status || shelf_find(segments, number)) return status;
  if (number == 0) {
    holding_drop((holding *)peer->ring);
    peer->ring = NULL;
  }
  segment *made = NULL;
  status = segment_create(service, peer->user, number, &parcel->descriptor, &made, error);
  if (status) return status;
  if (number == 0) {
    peer->ring = made;
    return NUFFT_OK;
  }
  status = shelf_add(segments, &made->holding, error);
  holding_drop(&made->holding);
  return status;
}

static int evict(service *service, const peer *asker, int64_t number, error_record *error) {
  session *target = reports_next_client(service, number - 1);
  if (!target || target->number != number)
    return error_raise(error, NUFFT_ERROR_ARGUMENT, "the server has no client %lld",
                       (long long)number);
  if (target->user != asker->user && !user_is_administrator(asker->user))
    return error_raise(
        error, NUFFT_ERROR_ARGUMENT,
        "client %lld is another user's, so only root or the server's user may cancel it",
        (long long)number);
  if (target == asker->session)
    return error_raise(error, NUFFT_ERROR_ARGUMENT, "client %lld is the one that is asking",
                       (long long)number);
  log_line(LOG_INFO, "client %lld of user %s was cancelled by user %s", (long long)number,
           target->user->name, asker->user->name);
  error_record reason;
  error_set(&reason, NUFFT_ERROR_CANCELLED, "user %s cancelled this client on the server",
            asker->user->name);
  peers_evict_session(service, target, &reason);
  return NUFFT_OK;
}

// For the requests that are answered at once.
static int answer(service *service, peer *peer, const proto_message *request, parcel *parcel,
                  error_record *error) {
  proto_message done = {.kind = PROTO_DONE, .id = request->id};
  int status = NUFFT_OK;
  if (request->kind == PROTO_SHARE) {
    status = share(service, peer, request->segment, parcel, error);
  } else if (request->kind == PROTO_EVICT) {
    status = evict(service, peer, request->client, error);
  } else if (request->kind == PROTO_STATUS) {
    done.has_figures = true;
    done.figures = reports_figures(service);
  } else {
    const session *next = reports_next_client(service, request->client);
    done.has_entry = next != NULL;
    if (next) done.entry = reports_client(service, next);
  }
  if (!status) peer_send(service, peer, &done, NULL, 0);
  return status;
}

static int start_job(service *service, peer *peer, const proto_message *request, parcel *parcel,
                     error_record *error) {
  static const error_record draining =
      ERROR_RECORD(NUFFT_ERROR_CONNECTION, "the server is stopping");
  if (service->drain_end > 0) {
    peer_send_error(service, peer, request->id, &draining, PROTO_RETRY_FREELY);
    return NUFFT_OK;
  }
  int status = peer_admit(service, peer, error);
  if (!status) status = call_start(service, peer, request, parcel, error);
  if (status) service->jobs_failed++;
  return status;
}

static void answer_stray_ping(service *service, peer *peer, int64_t id) {
  error_record error;
  error_set(&error, NUFFT_ERROR_CONNECTION,
            "the server has no job %lld: it restarted, or the connection was lost", (long long)id);
  peer_send_error(service, peer, id, &error, PROTO_RETRY_ONCE);
}

static int dispatch(service *service, peer *peer, const proto_message *request, parcel *parcel,
                    error_record *error) {
  switch (request->kind) {
  case PROTO_RUN:
  case PROTO_BIND:
  case PROTO_APPLY:
    return start_job(service, peer, request, parcel, error);
  case PROTO_RELEASE:
    if (request->epoch == service->epoch) shelf_remove(&peer->session->handles, request->handle);
    return NUFFT_OK;
  case PROTO_UNSHARE:
    shelf_remove(&peer->session->segments, request->segment);
    return NUFFT_OK;
  case PROTO_SHARE:
  case PROTO_STATUS:
  case PROTO_CLIENTS:
  case PROTO_EVICT:
    return answer(service, peer, request, parcel, error);
  default:
    return error_raise(error, NUFFT_ERROR_PROTOCOL, "only the server sends progress and done");
  }
}

// Takes a message whose id is not that of a job in flight.
static int open_request(service *service, peer *peer, const proto_message *request, parcel *parcel,
                        error_record *error) {
  if (request->id < 1)
    return error_raise(error, NUFFT_ERROR_PROTOCOL, "id is %lld, but must be positive",
                       (long long)request->id);
  proto_kind kind = request->kind;
  if (kind == PROTO_PING) answer_stray_ping(service, peer, request->id);
  if (kind == PROTO_CREDIT && !peer->direct) service->last_delivery = clock_seconds();
  // These crossed their job's end.
  if (kind == PROTO_PING || kind == PROTO_CHUNK || kind == PROTO_CREDIT || kind == PROTO_CANCEL)
    return NUFFT_OK;
  int status = peer_enter(service, peer, request->session, error);
  return status ? status : dispatch(service, peer, request, parcel, error);
}

void request_take(service *service, peer *peer, const void *header, size_t bytes, parcel *parcel) {
  proto_message message;
  error_record error = {0};
  int status = proto_decode(header, bytes, &message, &error);
  call *call = call_find(peer, message.id);
  if (!status)
    status = call ? call_continue(call, &message, parcel, &error)
                  : open_request(service, peer, &message, parcel, &error);
  if (peer->session) peer->session->last_heard = clock_seconds();
  if (status && call)
    call_abort(call, &error);
  else if (status)
    peer_send_error(service, peer, message.id, &error, PROTO_RETRY_NEVER);
}
