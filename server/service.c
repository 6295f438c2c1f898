#include "server/service.h"

#include "core/base/clock.h"
#include "server/admission.h"
#include "server/direct.h"
#include "server/gate.h"
#include "server/log.h"
#include "server/metrics.h"
#include "server/requests.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

// So that finished work is sent out even while requests flood in.
enum { MESSAGES_PER_TURN = 32 };

// All that goes by the clock is looked at this often.
enum { TICK_MILLISECONDS = 250 };

// A ZeroMQ client loses what it has not read when its connection closes, so draining waits for it.
enum { DELIVERY_SECONDS = 1 };

// What the loop polls. The direct sockets that listen come after these.
enum { SIGNALS, RETURNED, PACKETS, SCRAPES, CLOSURES, HANDSHAKES, REQUESTS, LISTENERS };

static void reload(service *service) {
  error_record error;
  if (settings_reload(service->settings, &error)) {
    log_line(LOG_ERR, "not reloaded: %s", error.message);
    return;
  }
  peers_review_keys(service);
  log_line(LOG_INFO, "reloaded");
}

// The first SIGTERM drains. SIGINT, or a second SIGTERM, leaves no time for that.
static void take_signal(service *service, int signals) {
  struct signalfd_siginfo info;
  if (read(signals, &info, sizeof info) != sizeof info) return;
  if (info.ssi_signo == SIGHUP) {
    reload(service);
    return;
  }
  bool drains = info.ssi_signo == SIGTERM && service->drain_end == 0;
  service->drain_end = clock_seconds() + (drains ? service->settings->policy.drain_seconds : 0);
  sd_notify(0, "STOPPING=1");
  if (drains && service->jobs_active > 0)
    log_line(LOG_INFO, "draining; jobs in flight: %lld", (long long)service->jobs_active);
}

static bool is_over(const service *service) {
  if (service->fault.code) return true;
  if (service->drain_end == 0) return false;
  double now = clock_seconds();
  return now >= service->drain_end ||
         (service->jobs_active == 0 && now >= service->last_delivery + DELIVERY_SECONDS);
}

static void take_requests(service *service) {
  wire_delivery delivery;
  for (int i = 0; i < MESSAGES_PER_TURN && wire_receive(service->wire, &delivery); i++) {
    peer *peer = peer_find(service, &delivery.sender);
    parcel parcel = {delivery.frames, delivery.frame_count, .descriptor = -1};
    if (peer)
      request_take(service, peer, zmq_msg_data(&delivery.header), zmq_msg_size(&delivery.header),
                   &parcel);
    wire_delivery_close(&delivery);
  }
}

// ZeroMQ, like poll, skips a descriptor of -1.
static int list_items(const service *service, int signals, zmq_pollitem_t *items) {
  items[SIGNALS].fd = signals;
  items[RETURNED].fd = scheduler_descriptor(service->scheduler);
  items[PACKETS].fd = service->poller;
  items[SCRAPES].fd = metrics_descriptor(service);
  items[CLOSURES].socket = service->wire->monitor;
  items[HANDSHAKES].socket = service->wire->gate;
  items[REQUESTS].socket = service->wire->router;
  int count = LISTENERS;
  for (int i = 0; i < service->settings->endpoint_count; i++)
    items[count++].fd = service->listeners[i].direct;
  for (int i = 0; i < count; i++) items[i].events = ZMQ_POLLIN;
  return count;
}

static void take_events(service *service, zmq_pollitem_t *items, int count) {
  // Before any reply is sent, in case a new connection has taken a closed one's route.
  if (items[CLOSURES].revents) peers_mark_closures(service);
  if (items[RETURNED].revents) scheduler_collect(service->scheduler);
  if (items[HANDSHAKES].revents)
    gate_answer(service->wire->gate, service->settings->policy.clients);
  for (int i = LISTENERS; i < count; i++)
    if (items[i].revents && !direct_accept(service, items[i].fd)) items[i].events = 0;
  if (items[PACKETS].revents) direct_take_packets(service);
  if (items[REQUESTS].revents) take_requests(service);
  if (items[SCRAPES].revents) metrics_serve(service);
  if (items[SIGNALS].revents) take_signal(service, items[SIGNALS].fd);
}

static void tick(service *service) {
  peers_tend(service);
  users_tend(service);
  metrics_serve(service);
  upkeep_tend(service);
  if (service->drain_end > 0)
    admission_drop_silent(
        service, &(error_record)ERROR_RECORD(NUFFT_ERROR_CONNECTION, "the server is stopping"));
}

static int serve(service *service, int signals, error_record *error) {
  zmq_pollitem_t items[LISTENERS + SETTINGS_MAX_LISTENERS] = {0};
  int count = list_items(service, signals, items);
  double next_tick = 0;
  while (!is_over(service)) {
    if (zmq_poll(items, count, TICK_MILLISECONDS) < 0 && errno != EINTR)
      return error_raise(error, NUFFT_ERROR_CONNECTION, "cannot poll: %s", zmq_strerror(errno));
    take_events(service, items, count);
    if (clock_seconds() >= next_tick) {
      next_tick = clock_seconds() + 1e-3 * TICK_MILLISECONDS;
      tick(service);
      // A listener that found no descriptor free has rested until now.
      for (int i = LISTENERS; i < count; i++) items[i].events = ZMQ_POLLIN;
    }
    peers_remove_lost(service);
    admission_start_queued(service);
  }
  *error = service->fault;
  return error->code;
}

int service_open(service *service, nufft_engine *engine, error_record *error) {
  TAILQ_INIT(&service->sessions);
  TAILQ_INIT(&service->calls);
  stream_pool_init(&service->streams, engine);
  service->start_time = clock_seconds();
  nufft_core_status figures = {.size = sizeof figures};
  nufft_core_engine_status(engine, &figures);
  service->memory_limit = figures.memory_limit;
  upkeep_init(service);
  uint64_t random = 0;
  service->poller = epoll_create1(EPOLL_CLOEXEC);
  if (service->poller < 0 || getentropy(&random, sizeof random) != 0)
    return error_raise(error, NUFFT_ERROR_MEMORY, "cannot start serving: %s", strerror(errno));
  // At most 2^52, for languages whose only number is a double.
  service->epoch = (int64_t)(random >> 12) + 1;
  int status = metrics_open(service, error);
  return status ? status : scheduler_create(&service->scheduler, error);
}

int service_run(service *service, int signals, error_record *error) {
  int status = serve(service, signals, error);
  static const error_record stop = ERROR_RECORD(NUFFT_ERROR_CONNECTION, "the server has stopped");
  peers_remove_all(service, status ? error : &stop);
  return status;
}

void service_close(service *service) {
  while (service->scheduler && !scheduler_is_idle(service->scheduler)) {
    poll(&(struct pollfd){.fd = scheduler_descriptor(service->scheduler), .events = POLLIN}, 1, -1);
    scheduler_collect(service->scheduler);
  }
  scheduler_destroy(service->scheduler);
  users_tend(service);
  stream_pool_clear(&service->streams);
  metrics_close(service);
  if (service->poller >= 0) close(service->poller);
}
