// The socket thread's state, which its loop shares with peers.c, requests.c and calls.c.
// Nothing on this thread waits for the device.
#ifndef NUFFT_SERVER_SERVICE_H
#define NUFFT_SERVER_SERVICE_H

#include "server/sessions.h"
#include "server/settings.h"
#include "server/streams.h"
#include "server/wire.h"

typedef struct service {
  settings *settings;
  wire *wire;
  scheduler *scheduler;
  stream_pool streams;
  session_table sessions;
  struct peer *peers;
  double start_time;
  int64_t jobs_active, jobs_done, jobs_failed;
} service;

// Serves until the signalfd `signals` says to stop. It then fails the jobs in flight, and frees all
// that clients held.
int service_run(settings *settings, wire *wire, nufft_engine *engine, int signals,
                job_error *error);

#endif
