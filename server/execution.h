// The device's side of one job. Knows no operator and no socket.
//
// A large job is two pieces of work on two streams, so that its points are sorted while its values
// still arrive: the mover copies, and the runner steps the task. A small job is all done by its
// mover, in one step if it can be, which saves changing threads and waiting for the device.
//
// The transfer belongs to the mover while that is lent, and the task to the runner. The rest is the
// socket thread's, which calls these functions.
#ifndef NUFFT_SERVER_EXECUTION_H
#define NUFFT_SERVER_EXECUTION_H

#include "server/transfer.h"

#include <stdatomic.h>

// A piece of work, and how its last step went.
typedef struct actor {
  work work;
  struct execution *execution;
  error_record error;
} actor;

typedef struct execution {
  job job;
  nufft_state *state; // an apply job borrows it; a bind job that succeeds leaves it here
  int input_count;
  int planning_inputs; // how many of them, from the first on, planning reads
  atomic_bool stopping;
  _Atomic double progress;

  actor mover;
  transfer transfer;
  bool small;
  bool sending;  // the task is done
  bool finished; // it holds nothing on the device, but for the state that a bind job made
  bool poisoned; // the device will never work again

  actor runner;
  stream_lease *lease;
  nufft_task *task;
  bool may_compute, planned, computed;
  double compute_seconds;

  int inputs_written; // as last seen by the socket thread; -1 until there is room for them
  error_record error; // the first of the actors'
} execution;

// Its job, state and transfer have been set. Both actors' work takes `pattern`'s account, `collect`
// and `owner`. `inputs_at_hand` says that the job waits for no chunk.
void execution_prepare(execution *execution, const work *pattern, bool inputs_at_hand);

// Lends whatever has a step to take. False if nothing is lent: it is finished, or must wait for the
// client.
bool execution_advance(execution *execution, scheduler *scheduler);

// True once it is finished, and nothing is lent.
bool execution_is_over(const execution *execution);

#endif
