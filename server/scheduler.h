// Threads that advance work one step at a time, taking turns between clients.
//
// The socket thread submits work, and must leave it alone until it collects it again. In between,
// each step says which lane runs the next one, so nothing slow holds up a lane that is for the
// quick.
#ifndef NUFFT_SERVER_SCHEDULER_H
#define NUFFT_SERVER_SCHEDULER_H

#include "core/job/error.h"

typedef enum lane {
  LANE_COPY,
  LANE_PLAN,
  LANE_COMPUTE,
  LANE_URGENT_PLAN,
  LANE_URGENT_COMPUTE,
  LANE_NONE, // back to the socket thread
} lane;

typedef struct work work;
struct work {
  work *next;
  const void *client; // only compared
  lane (*step)(work *work);
};

typedef struct scheduler scheduler;

int scheduler_create(scheduler **made, job_error *error);

// All work must have been collected. Accepts NULL.
void scheduler_destroy(scheduler *scheduler);

void scheduler_submit(scheduler *scheduler, work *work, lane lane);

// A descriptor that is readable while there is work to collect.
int scheduler_descriptor(const scheduler *scheduler);

// NULL if no work has come back. Does not block.
work *scheduler_collect(scheduler *scheduler);

// True if all that was submitted has been collected.
bool scheduler_is_idle(const scheduler *scheduler);

#endif
