// nufft_get_status.
#include "client/options.h"
#include "client/place.h"
#include "core/job/sized.h"

#include <stdio.h>

static void describe(const proto_figures *figures, nufft_status *status) {
  const nufft_core_status *engine = &figures->engine;
  snprintf(status->version, sizeof status->version, "%s", figures->release);
  snprintf(status->device, sizeof status->device, "%s", engine->device);
  snprintf(status->description, sizeof status->description, "%s", engine->description);
  status->memory_bytes = engine->memory_bytes;
  status->memory_peak = engine->memory_peak;
  status->memory_limit = engine->memory_limit;
  status->cache_plans = engine->cache_plans;
  status->cache_bytes = engine->cache_bytes;
  status->cache_limit = engine->cache_limit;
  status->cache_hits = engine->cache_hits;
  status->cache_misses = engine->cache_misses;
  status->cache_evictions = engine->cache_evictions;
  status->clients = figures->clients;
  status->handles = figures->handles;
  status->jobs_active = figures->jobs_active;
  status->jobs_done = figures->jobs_done;
  status->jobs_failed = figures->jobs_failed;
  status->uptime_seconds = figures->uptime_seconds;
}

int nufft_get_status(const nufft_opts *given, nufft_status *status) {
  job_error *error = options_thread_error();
  nufft_opts opts;
  place place = {0};
  const char *chosen_by = NULL;
  proto_figures figures = {.release = NUFFT_VERSION};
  int code = options_read(given, &opts, error);
  if (!code) code = place_for_host(&opts, &place, &chosen_by, error);
  if (!code && place.session) code = remote_status(place.session, &figures, error);
  if (code) return code;
  if (place.engine) embedded_status(place.engine, &figures.engine);

  nufft_status full = {0};
  snprintf(full.server, sizeof full.server, "%s",
           place.session ? session_endpoint(place.session) : "embedded");
  snprintf(full.chosen_by, sizeof full.chosen_by, "%s", chosen_by);
  describe(&figures, &full);
  return job_write_sized(status, &full, sizeof full, "status", error);
}
