#include "server/service.h"

#include "core/job/clock.h"
#include "server/calls.h"
#include "server/gate.h"
#include "server/log.h"
#include "server/requests.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

// So that finished work is sent out even while requests flood in.
enum { MESSAGES_PER_TURN = 32 };

static void collect_work(service *service) {
  for (work *work; (work = scheduler_collect(service->scheduler));)
    if (!handle_collect(work)) call_collect(service, work);
}

static void reload(service *service) {
  job_error error;
  if (settings_reload(service->settings, &error)) {
    log_line(LOG_ERR, "not reloaded: %s", error.message);
    return;
  }
  peers_review_keys(service);
  log_line(LOG_INFO, "reloaded");
}

// False if the signal says to stop.
static bool take_signal(service *service, int signals) {
  struct signalfd_siginfo info;
  if (read(signals, &info, sizeof info) != sizeof info) return true;
  if (info.ssi_signo == SIGHUP) reload(service);
  return info.ssi_signo == SIGHUP;
}

static int serve(service *service, int signals, job_error *error) {
  enum { SIGNALS, RETURNED, CLOSURES, HANDSHAKES, REQUESTS, ITEM_COUNT };
  zmq_pollitem_t items[ITEM_COUNT] = {
      [SIGNALS] = {.fd = signals, .events = ZMQ_POLLIN},
      [HANDSHAKES] = {.socket = service->wire->gate, .events = ZMQ_POLLIN},
      [RETURNED] = {.fd = scheduler_descriptor(service->scheduler), .events = ZMQ_POLLIN},
      [CLOSURES] = {.socket = service->wire->monitor, .events = ZMQ_POLLIN},
      [REQUESTS] = {.socket = service->wire->router, .events = ZMQ_POLLIN}};
  while (!items[SIGNALS].revents || take_signal(service, signals)) {
    if (zmq_poll(items, ITEM_COUNT, peers_tend(service)) < 0 && errno != EINTR)
      return job_fail(error, NUFFT_ERROR_CONNECTION, "cannot poll: %s", zmq_strerror(errno));
    // Before any reply is sent, in case a new connection has taken a closed one's route.
    if (items[CLOSURES].revents) peers_mark_closures(service);
    if (items[RETURNED].revents) collect_work(service);
    if (items[HANDSHAKES].revents)
      gate_answer(service->wire->gate, service->settings->policy.clients);
    wire_delivery delivery;
    for (int i = 0;
         items[REQUESTS].revents && i < MESSAGES_PER_TURN && wire_receive(service->wire, &delivery);
         i++) {
      request_take(service, &delivery);
      wire_delivery_close(&delivery);
    }
  }
  return NUFFT_OK;
}

int service_run(settings *settings, wire *wire, nufft_engine *engine, int signals,
                job_error *error) {
  service service = {.settings = settings, .wire = wire, .start_time = job_clock()};
  uint64_t random = 0;
  if (getentropy(&random, sizeof random) != 0)
    return job_fail(error, NUFFT_ERROR_DEVICE, "cannot draw an epoch: %s", strerror(errno));
  int status = scheduler_create(&service.scheduler, error);
  if (status) return status;
  // At most 2^52, for languages whose only number is a double.
  service.sessions =
      (session_table){.scheduler = service.scheduler, .epoch = (int64_t)(random >> 12) + 1};
  stream_pool_init(&service.streams, engine);

  status = serve(&service, signals, error);

  peers_remove_all(&service, &(job_error){NUFFT_ERROR_CONNECTION, "the server is shutting down"});
  while (!scheduler_is_idle(service.scheduler)) {
    poll(&(struct pollfd){.fd = scheduler_descriptor(service.scheduler), .events = POLLIN}, 1, -1);
    collect_work(&service);
  }
  scheduler_destroy(service.scheduler);
  stream_pool_clear(&service.streams);
  return status;
}
