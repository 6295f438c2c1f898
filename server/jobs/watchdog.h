// Feeds systemd's watchdog for as long as the device answers and no step is stuck. Belongs to the
// socket thread.
#ifndef NUFFT_SERVER_JOBS_WATCHDOG_H
#define NUFFT_SERVER_JOBS_WATCHDOG_H

#include "server/jobs/call.h"

typedef struct watchdog {
  call_queue *queue;
  account account;
  work probe;
  double seconds; // 0 if there is no watchdog
  double next_probe;
  bool warned;              // of a stuck step
  error_record probe_error; // the probe's, while it is submitted
} watchdog;

void watchdog_init(watchdog *watchdog, call_queue *queue);

// Called a few times a second. A device that has failed becomes the queue's fault.
void watchdog_tick(watchdog *watchdog);

#endif
