#include "server/service.h"

#include "core/job/clock.h"
#include "server/calls.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// So that finished work is sent out even while requests flood in.
enum { MESSAGES_PER_TURN = 32 };

// A connection may have closed before its first message was read, and then no closure will match
// it. So each peer is sent one message, this long after it appears, to see that it can be reached.
enum { PROBE_SECONDS = 1 };

static void mark_closures(service *service) {
  for (int descriptor; (descriptor = wire_next_closure(service->wire)) >= 0;)
    for (peer *peer = service->peers; peer; peer = peer->next)
      if (peer->sender.descriptor == descriptor) peer->lost = true;
}

// NULL if there is no memory for a new one.
static peer *find_peer(service *service, const wire_sender *sender) {
  // Closures first, so that a new connection inherits nothing from one with its descriptor or
  // route.
  mark_closures(service);
  for (peer *peer = service->peers; peer; peer = peer->next) {
    if (peer->lost || peer->sender.route_bytes != sender->route_bytes ||
        memcmp(peer->sender.route, sender->route, sender->route_bytes) != 0)
      continue;
    if (peer->sender.descriptor == sender->descriptor) return peer;
    peer->lost = true;
  }
  peer *added = malloc(sizeof *added);
  if (!added) return NULL;
  *added =
      (peer){.next = service->peers, .sender = *sender, .probe_time = job_clock() + PROBE_SECONDS};
  return service->peers = added;
}

static void remove_peer(service *service, peer **link) {
  // A lost peer is sent nothing, so only a shutdown's peers see this.
  static const job_error reason = {NUFFT_ERROR_CONNECTION, "the server is shutting down"};
  peer *peer = *link;
  *link = peer->next;
  for (int i = 0; i < PEER_MAX_CALLS; i++)
    if (peer->calls[i]) call_abandon(service, peer->calls[i], &reason);
  session_leave(&service->sessions, peer->session);
  free(peer);
}

// Probes the peers that are due, and removes the lost. Returns how long the loop may sleep, in ms.
static long tend_peers(service *service) {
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
      remove_peer(service, link);
    else
      link = &peer->next;
  }
  return timeout;
}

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
  int status = request->session[0] ? session_join(&service->sessions, &delivery->sender,
                                                  request->session, &peer->session, error)
                                   : NUFFT_OK;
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

static void take_delivery(service *service, wire_delivery *delivery) {
  peer *peer = find_peer(service, &delivery->sender);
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

static void collect_work(service *service) {
  for (work *work; (work = scheduler_collect(service->scheduler));)
    if (!handle_collect(work)) call_collect(service, work);
}

static int serve(service *service, int stop, job_error *error) {
  enum { STOP, RETURNED, CLOSURES, REQUESTS, ITEM_COUNT };
  zmq_pollitem_t items[ITEM_COUNT] = {
      [STOP] = {.fd = stop, .events = ZMQ_POLLIN},
      [RETURNED] = {.fd = scheduler_descriptor(service->scheduler), .events = ZMQ_POLLIN},
      [CLOSURES] = {.socket = service->wire->monitor, .events = ZMQ_POLLIN},
      [REQUESTS] = {.socket = service->wire->router, .events = ZMQ_POLLIN}};
  while (!items[STOP].revents) {
    if (zmq_poll(items, ITEM_COUNT, tend_peers(service)) < 0 && errno != EINTR)
      return job_fail(error, NUFFT_ERROR_CONNECTION, "cannot poll: %s", zmq_strerror(errno));
    // Before any reply is sent, in case a new connection has taken a closed one's route.
    if (items[CLOSURES].revents) mark_closures(service);
    if (items[RETURNED].revents) collect_work(service);
    wire_delivery delivery;
    for (int i = 0;
         items[REQUESTS].revents && i < MESSAGES_PER_TURN && wire_receive(service->wire, &delivery);
         i++) {
      take_delivery(service, &delivery);
      wire_delivery_close(&delivery);
    }
  }
  return NUFFT_OK;
}

int service_run(wire *wire, nufft_engine *engine, int stop, job_error *error) {
  service service = {.wire = wire, .start_time = job_clock()};
  uint64_t random = 0;
  if (getentropy(&random, sizeof random) != 0)
    return job_fail(error, NUFFT_ERROR_DEVICE, "cannot draw an epoch: %s", strerror(errno));
  int status = scheduler_create(&service.scheduler, error);
  if (status) return status;
  // At most 2^52, for languages whose only number is a double.
  service.sessions =
      (session_table){.scheduler = service.scheduler, .epoch = (int64_t)(random >> 12) + 1};
  stream_pool_init(&service.streams, engine);

  status = serve(&service, stop, error);

  while (service.peers) remove_peer(&service, &service.peers);
  while (!scheduler_is_idle(service.scheduler)) {
    poll(&(struct pollfd){.fd = scheduler_descriptor(service.scheduler), .events = POLLIN}, 1, -1);
    collect_work(&service);
  }
  scheduler_destroy(service.scheduler);
  stream_pool_clear(&service.streams);
  return status;
}
