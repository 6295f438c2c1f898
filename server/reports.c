#include "server/reports.h"

#include "core/base/clock.h"
#include "server/peers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare_reals(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static void add_latencies(const service *service, proto_figures *figures) {
  double sorted[SERVICE_LATENCIES];
  size_t count = service->jobs_done < SERVICE_LATENCIES ? service->jobs_done : SERVICE_LATENCIES;
  if (count == 0) return;
  memcpy(sorted, service->latencies, sizeof sorted);
  qsort(sorted, count, sizeof *sorted, compare_reals);
  figures->latency_median_seconds = sorted[count / 2];
  figures->latency_p99_seconds = sorted[count * 99 / 100];
}

proto_figures reports_figures(const service *service) {
  nufft_core_status engine = {.size = sizeof engine};
  nufft_core_engine_status(service->streams.engine, &engine);
  proto_figures figures = proto_figures_of_engine(&engine);
  const session *session;
  TAILQ_FOREACH (session, &service->sessions, link) {
    figures.clients++;
    figures.handles += session->handles.count;
  }
  const user *user;
  LIST_FOREACH (user, &service->users, link) figures.pinned_bytes += user->used[QUOTA_PINNED];
  figures.jobs_active = service->jobs_active;
  figures.jobs_queued = service->jobs_queued;
  figures.jobs_done = service->jobs_done;
  figures.jobs_failed = service->jobs_failed;
  figures.uptime_seconds = clock_seconds() - service->start_time;
  add_latencies(service, &figures);
  return figures;
}

session *reports_next_client(const service *service, int64_t number) {
  session *session;
  TAILQ_FOREACH (session, &service->sessions, link)
    if (session->number > number) break;
  return session;
}

proto_client reports_client(const service *service, const session *session) {
  proto_client client = {.number = session->number,
                         .process = session->founder.process,
                         .connections = session->connections,
                         .jobs_done = session->jobs_done,
                         .handles = session->handles.count,
                         .point_bytes = session->handles.charge,
                         .pinned_bytes = session->segments.charge,
                         .idle_seconds = clock_seconds() - session->last_heard};
  snprintf(client.user, sizeof client.user, "%s", session->user->name);
  const peer *peer;
  LIST_FOREACH (peer, &service->peers, link) {
    if (peer->session != session) continue;
    if (peer->ring) client.pinned_bytes += peer->ring->holding.charge;
    for (int i = 0; i < PEER_MAX_CALLS; i++) client.jobs_active += peer->calls[i] != NULL;
  }
  return client;
}
