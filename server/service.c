#include "server/service.h"

#include "core/base/clock.h"
#include "server/jobs/admission.h"
#include "server/monitoring/log.h"
#include "server/monitoring/notify.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

// All that goes by the clock is looked at this often.
enum { TICK_MILLISECONDS = 250 };

// A ZeroMQ client loses what it has not read when its connection closes, so draining waits for it.
enum { DELIVERY_SECONDS = 1 };

// Usage is logged this often, so a crash loses no more of it.
enum { USAGE_SECONDS = 60 };

// What the loop polls.
enum { SIGNALS, FINISHED_WORK, METRICS, TRANSPORTS };

// ---- What the layers below call ----

static bool on_connect(void *context, connection *connection) {
  return peer_add(&((service *)context)->clients, connection);
}

static void on_message(void *context, connection *connection, received_message *message) {
  request_take(&((service *)context)->requests, connection->owner, message);
}

static void on_loss(void *context, connection *connection) {
  (void)connection;
  ((service *)context)->clients.has_lost_peers = true;
}

static proto_figures read_figures(const void *requests) { return request_figures(requests); }

// ---- The loop ----

static void log_usage(service *service) {
  users_log_usage(&service->clients.users);
  service->usage_logged = clock_seconds();
}

static void reload(service *service) {
  log_usage(service);
  error_record error;
  if (settings_reload(service->settings, &error)) {
    log_line(LOG_ERR, "not reloaded: %s", error.message);
    return;
  }
  peers_review_keys(&service->clients);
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
  bool drains = info.ssi_signo == SIGTERM && !service->requests.draining;
  service->requests.draining = true;
  service->drain_end = clock_seconds() + (drains ? service->settings->policy.drain_seconds : 0);
  notify_send("STOPPING=1");
  if (drains && service->queue.stats.active > 0)
    log_line(LOG_INFO, "draining; jobs in flight: %lld", (long long)service->queue.stats.active);
}

static bool is_over(const service *service) {
  if (service->queue.fault.code) return true;
  if (!service->requests.draining) return false;
  double now = clock_seconds();
  return now >= service->drain_end || (service->queue.stats.active == 0 &&
                                       now >= service->clients.last_delivery + DELIVERY_SECONDS);
}

static void tick(service *service) {
  transports_tick(&service->transports);
  peers_expire_leases(&service->clients);
  if (clock_seconds() - service->usage_logged >= USAGE_SECONDS) log_usage(service);
  users_forget_idle(&service->clients.users);
  user_log_flush(false);
  metrics_serve(&service->metrics);
  watchdog_tick(&service->watchdog);
  cleanup_trim_if_idle(&service->cleanup, service->settings->policy.idle_seconds);
  if (service->requests.draining)
    admission_drop_silent(&service->queue, &(error_record)ERROR_RECORD(NUFFT_ERROR_CONNECTION,
                                                                       "the server is stopping"));
}

static int serve(service *service, int signals, error_record *error) {
  // ZeroMQ, like poll, skips a descriptor of -1.
  zmq_pollitem_t items[TRANSPORTS + TRANSPORTS_POLL_ITEMS] = {
      [SIGNALS] = {.fd = signals, .events = ZMQ_POLLIN},
      [FINISHED_WORK] = {.fd = scheduler_descriptor(service->queue.scheduler),
                         .events = ZMQ_POLLIN},
      [METRICS] = {.fd = metrics_descriptor(&service->metrics), .events = ZMQ_POLLIN}};
  double next_tick = 0;
  while (!is_over(service)) {
    int count = TRANSPORTS + transports_list_poll_items(&service->transports, items + TRANSPORTS);
    if (zmq_poll(items, count, TICK_MILLISECONDS) < 0) {
      if (errno == EINTR) continue;
      return error_raise(error, NUFFT_ERROR_CONNECTION, "cannot poll: %s", zmq_strerror(errno));
    }
    // Before any result is sent, in case a new connection has taken a closed one's routing id.
    transports_serve(&service->transports, items + TRANSPORTS);
    if (items[FINISHED_WORK].revents) scheduler_collect(service->queue.scheduler);
    if (items[METRICS].revents) metrics_serve(&service->metrics);
    if (items[SIGNALS].revents) take_signal(service, signals);
    if (clock_seconds() >= next_tick) {
      next_tick = clock_seconds() + 1e-3 * TICK_MILLISECONDS;
      tick(service);
    }
    peers_remove_lost(&service->clients);
    bool freeing = cleanup_free(&service->cleanup, &service->clients.sessions.released);
    admission_start_queued(&service->queue, freeing);
  }
  *error = service->queue.fault;
  return error->code;
}

int service_open(service *service, settings *settings, const key_pair *keys, nufft_engine *engine,
                 error_record *error) {
  service->settings = settings;
  service->usage_logged = clock_seconds();
  service->setup = (transport_setup){.keys = keys,
                                     .client_keys = &settings->policy.clients,
                                     .lease_seconds = settings->lease_seconds,
                                     .context = service,
                                     .on_connect = on_connect,
                                     .on_message = on_message,
                                     .on_loss = on_loss};
  service->requests =
      (request_context){&service->clients, &service->queue, .start_time = clock_seconds()};
  service->metrics = (metrics){read_figures, .context = &service->requests};
  cleanup_init(&service->cleanup, &service->queue);
  watchdog_init(&service->watchdog, &service->queue);
  int status = call_queue_open(&service->queue, engine, error);
  if (!status) status = clients_init(&service->clients, settings, engine, error);
  if (!status) status = metrics_open(&service->metrics, settings->metrics, error);
  return status ? status : transports_open(&service->transports, &service->setup, error);
}

int service_run(service *service, int signals, error_record *error) {
  int status = serve(service, signals, error);
  static const error_record stop = ERROR_RECORD(NUFFT_ERROR_CONNECTION, "the server has stopped");
  peers_remove_all(&service->clients, status ? error : &stop);
  user_log_flush(true);
  log_usage(service);
  return status;
}

void service_close(service *service) {
  scheduler *scheduler = service->queue.scheduler;
  while (scheduler && (cleanup_free(&service->cleanup, &service->clients.sessions.released) ||
                       !scheduler_is_idle(scheduler))) {
    poll(&(struct pollfd){.fd = scheduler_descriptor(scheduler), .events = POLLIN}, 1, -1);
    scheduler_collect(scheduler);
  }
  call_queue_close(&service->queue);
  log_usage(service); // of the jobs that the stop cut short
  users_forget_idle(&service->clients.users);
  metrics_close(&service->metrics);
}
