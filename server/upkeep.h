// What the daemon does to its device by the clock: it hands spare memory back once it is idle, and
// feeds systemd's watchdog for as long as the device answers. Belongs to the socket thread.
#ifndef NUFFT_SERVER_UPKEEP_H
#define NUFFT_SERVER_UPKEEP_H

#include "server/scheduler.h"

struct service;

typedef struct upkeep {
  work trim, probe;
  double last_activity;
  bool trimmed;
  double watchdog_seconds; // 0 if there is no watchdog
  double next_probe;
  bool warned;              // of a stuck step
  error_record probe_error; // the probe's, while it is lent
} upkeep;

void upkeep_init(struct service *service);

// A job has ended, or memory has been freed.
void upkeep_note_activity(struct service *service);

void upkeep_tend(struct service *service);

#endif
