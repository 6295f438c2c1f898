// The socket thread's state and its loop. Nothing on this thread waits for the device.
#ifndef NUFFT_SERVER_SERVICE_H
#define NUFFT_SERVER_SERVICE_H

#include "server/listener.h"
#include "server/settings.h"
#include "server/streams.h"
#include "server/upkeep.h"
#include "server/wire.h"

#include <sys/queue.h>

enum { SERVICE_LATENCIES = 1024 };

typedef struct service {
  settings *settings;
  wire *wire;
  const listener *listeners; // one for each of the settings' endpoints
  int poller;                // an epoll descriptor, over the direct connections
  struct MHD_Daemon *metrics;
  scheduler *scheduler;
  account own_account;
  stream_pool streams;
  upkeep upkeep;

  LIST_HEAD(, user) users;
  TAILQ_HEAD(, session) sessions; // in the order of their numbers
  LIST_HEAD(, peer) peers;
  TAILQ_HEAD(, call) calls; // oldest first
  bool has_lost_peers;
  int64_t epoch; // random, so that a handle from before a restart is never taken for a new one
  int64_t last_handle, last_session;
  int64_t disposals; // of holdings, under way

  int64_t memory_limit;
  int64_t jobs_active, jobs_queued, jobs_alone, jobs_done, jobs_failed;
  double latencies[SERVICE_LATENCIES]; // of the last jobs done
  double start_time;
  double drain_end;     // 0 until SIGTERM
  double last_delivery; // when a ZeroMQ client was last sent a result, or was still reading one
  error_record fault;   // set once the device has failed for good
} service;

// `settings`, `wire` and `listeners` have been set. service_close follows even if this fails.
int service_open(service *service, nufft_engine *engine, error_record *error);

// Serves until the signalfd `signals` says to stop, or the device fails for good. It then fails the
// jobs in flight, and drops all that clients held.
int service_run(service *service, int signals, error_record *error);

// Waits for the steps that are under way. After a fault they might never end, so it is not called.
void service_close(service *service);

#endif
