#include "server/clients/reports.h"

#include "core/base/clock.h"

#include <stdio.h>

void reports_totals(const clients *clients, proto_figures *figures) {
  figures->clients = figures->handles = figures->pinned_bytes = 0;
  const session *session;
  TAILQ_FOREACH (session, &clients->sessions.all, link) {
    figures->clients++;
    figures->handles += session->handles.count;
  }
  const user *user;
  LIST_FOREACH (user, &clients->users.all, link) figures->pinned_bytes += user->used[QUOTA_PINNED];
}

proto_client reports_client(const clients *clients, const session *session) {
  proto_client client = {.number = session->number,
                         .process = session->credentials.process,
                         .connections = session->connections,
                         .jobs_done = session->jobs_done,
                         .handles = session->handles.count,
                         .point_bytes = session->handles.charge,
                         .pinned_bytes = session->segments.charge,
                         .idle_seconds = clock_seconds() - session->last_heard};
  snprintf(client.user, sizeof client.user, "%s", session->user->identity.text);
  const peer *peer;
  LIST_FOREACH (peer, &clients->peers, link) {
    if (peer->session != session) continue;
    if (peer->ring) client.pinned_bytes += peer->ring->resource.charge;
    client.jobs_active += peer->request_count;
  }
  return client;
}
