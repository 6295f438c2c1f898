#include "server/jobs/watchdog.h"

#include "core/base/clock.h"
#include "server/monitoring/log.h"
#include "server/monitoring/notify.h"

enum { PROBES_PER_WATCHDOG = 4 };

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
  watchdog *watchdog = work->owner;
  stream_pool *streams = &watchdog->queue->streams;
  error_record *error = &watchdog->probe_error;
  error->code = NUFFT_OK;
  pooled_stream *stream = NULL;
  if (stream_pool_take(streams, true, &stream, error)) return LANE_NONE;
  exercise(streams->engine, stream->handle, error);
  stream_pool_return(streams, stream);
  return LANE_NONE;
}

static void collect_probe(work *work) {
  watchdog *watchdog = work->owner;
  if (watchdog->probe_error.code == NUFFT_ERROR_DEVICE)
    watchdog->queue->fault = watchdog->probe_error;
  else if (scheduler_longest_step(watchdog->queue->scheduler) < watchdog->seconds)
    notify_send("WATCHDOG=1");
}

void watchdog_init(watchdog *watchdog, call_queue *queue) {
  *watchdog = (struct watchdog){.queue = queue,
                                .probe = {.account = &watchdog->account,
                                          .step = probe,
                                          .collect = collect_probe,
                                          .owner = watchdog},
                                .seconds = notify_watchdog_seconds()};
}

void watchdog_tick(watchdog *watchdog) {
  if (watchdog->seconds == 0) return;
  scheduler *scheduler = watchdog->queue->scheduler;
  double now = clock_seconds(), longest = scheduler_longest_step(scheduler);
  bool stuck = longest >= watchdog->seconds;
  if (stuck && !watchdog->warned)
    log_line(LOG_ERR, "a step has run for %.0f s, so the device counts as stuck", longest);
  watchdog->warned = stuck;
  if (watchdog->probe.submitted || now < watchdog->next_probe) return;
  watchdog->next_probe = now + watchdog->seconds / PROBES_PER_WATCHDOG;
  scheduler_submit(scheduler, &watchdog->probe, LANE_QUICK);
}
