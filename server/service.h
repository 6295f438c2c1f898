// The socket thread's state, which service.c (the loop and its connections) and calls.c (the jobs
// in flight) share. Nothing on this thread waits for the device.
#ifndef NUFFT_SERVER_SERVICE_H
#define NUFFT_SERVER_SERVICE_H

#include "server/sessions.h"
#include "server/streams.h"
#include "server/wire.h"

enum { PEER_MAX_CALLS = 8 };

// One connection.
typedef struct peer {
  struct peer *next;
  wire_sender sender;
  session *session; // NULL until a request names one
  struct call *calls[PEER_MAX_CALLS];
  double probe_time; // 0 once it has been probed
  bool lost;
} peer;

typedef struct service {
  wire *wire;
  scheduler *scheduler;
  stream_pool streams;
  session_table sessions;
  peer *peers;
  double start_time;
  int64_t jobs_active, jobs_done, jobs_failed;
} service;

// Serves until the descriptor `stop` is readable. It then fails the jobs in flight, and frees all
// that clients held.
int service_run(wire *wire, nufft_engine *engine, int stop, job_error *error);

#endif
