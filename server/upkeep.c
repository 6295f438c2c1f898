#include "server/upkeep.h"

#include "core/base/clock.h"
#include "server/log.h"
#include "server/service.h"

#include <malloc.h>
#include <systemd/sd-daemon.h>

enum { PROBES_PER_WATCHDOG = 4 };

static lane trim(work *work) {
  service *service = work->owner;
  nufft_engine_trim(service->streams.engine);
  malloc_trim(0);
  return LANE_NONE;
}

static void ignore(work *work) { (void)work; }

// A wait on an empty stream would not touch the device, so this moves a word through it.
static int exercise(nufft_engine *engine, void *stream, error_record *error) {
  int64_t word = 0;
  void *memory = NULL;
  error_record no_room;
  if (!nufft_engine_allocate(engine, stream, sizeof word, &memory, &no_room)) {
    int status = nufft_engine_copy(engine, stream, memory, &word, sizeof word, error);
    nufft_engine_release(engine, stream, memory, sizeof word);
    if (status) return status;
  }
  return nufft_engine_stream_wait(engine, stream, error);
}

static lane probe(work *work) {
  service *service = work->owner;
  error_record *error = &service->upkeep.probe_error;
  error->code = NUFFT_OK;
  stream_lease *lease = NULL;
  if (stream_pool_lease(&service->streams, true, &lease, error)) return LANE_NONE;
  exercise(service->streams.engine, lease->stream, error);
  stream_pool_return(&service->streams, lease);
  return LANE_NONE;
}

static void collect_probe(work *work) {
  service *service = work->owner;
  upkeep *upkeep = &service->upkeep;
  if (upkeep->probe_error.code == NUFFT_ERROR_DEVICE) {
    service->fault = upkeep->probe_error;
    return;
  }
  if (scheduler_longest_step(service->scheduler) < upkeep->watchdog_seconds)
    sd_notify(0, "WATCHDOG=1");
}

void upkeep_init(service *service) {
  uint64_t microseconds = 0;
  sd_watchdog_enabled(0, &microseconds);
  account *account = &service->own_account;
  service->upkeep = (upkeep){
      .trim = {.account = account, .step = trim, .collect = ignore, .owner = service},
      .probe = {.account = account, .step = probe, .collect = collect_probe, .owner = service},
      .watchdog_seconds = 1e-6 * (double)microseconds};
  upkeep_note_activity(service);
}

void upkeep_note_activity(service *service) {
  service->upkeep.last_activity = clock_seconds();
  service->upkeep.trimmed = false;
}

static void tend_watchdog(service *service, double now) {
  upkeep *upkeep = &service->upkeep;
  double longest = scheduler_longest_step(service->scheduler);
  bool stuck = longest >= upkeep->watchdog_seconds;
  if (stuck && !upkeep->warned)
    log_line(LOG_ERR, "a step has run for %.0f s, so the device counts as stuck", longest);
  upkeep->warned = stuck;
  if (upkeep->probe.lent || now < upkeep->next_probe) return;
  upkeep->next_probe = now + upkeep->watchdog_seconds / PROBES_PER_WATCHDOG;
  scheduler_submit(service->scheduler, &upkeep->probe, LANE_QUICK);
}

void upkeep_tend(service *service) {
  upkeep *upkeep = &service->upkeep;
  double now = clock_seconds();
  if (upkeep->watchdog_seconds > 0) tend_watchdog(service, now);
  if (upkeep->trimmed || upkeep->trim.lent ||
      now - upkeep->last_activity < service->settings->policy.idle_seconds)
    return;
  // A job that waits for a stopped client does not keep the device busy.
  if (scheduler_longest_step(service->scheduler) > 0) return;
  upkeep->trimmed = true;
  scheduler_submit(service->scheduler, &upkeep->trim, LANE_CHORE);
}
