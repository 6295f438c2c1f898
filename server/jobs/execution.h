// The device's side of one job. Knows no operator and no socket.
//
// A large job is two pieces of work on two streams, so that its points are sorted while its values
// still arrive: the copy work moves its arrays, and the compute work steps its task. A small job is
// all done by its copy work, in one step if it can be, which saves changing threads and waiting for
// the device.
//
// The transfer belongs to the copy work while that is submitted, and the task to the compute work.
// The rest is the socket thread's, which calls these functions.
#ifndef NUFFT_SERVER_JOBS_EXECUTION_H
#define NUFFT_SERVER_JOBS_EXECUTION_H

#include "server/jobs/scheduler.h"
#include "server/jobs/transfer.h"

#include <stdatomic.h>

// A piece of work, and how its last step went.
typedef struct execution_work {
  work work;
  struct execution *execution;
  error_record error;
} execution_work;

typedef struct execution {
  job job;
  nufft_state *state; // an apply job borrows it; a bind job that succeeds leaves it here
  int input_count;
  int planning_inputs; // how many of them, from the first on, planning reads
  atomic_bool stopping;
  _Atomic double progress;

  execution_work copy_work;
  transfer transfer;
  bool small;
  bool sending;  // the task is done
  bool finished; // it holds nothing on the device, but for the state that a bind job made
  bool poisoned; // the device will never work again

  execution_work compute_work;
  pooled_stream *stream;
  nufft_task *task;
  bool may_compute, planned, computed;
  double compute_seconds;

  int inputs_written; // as last seen by the socket thread; -1 until there is room for them
  error_record error; // the first of the two pieces' errors
} execution;

// Its job, state and transfer have been set. Both pieces of work take `pattern`'s account,
// `collect` and `owner`. `inputs_at_hand` says that the job waits for no chunk.
void execution_prepare(execution *execution, const work *pattern, bool inputs_at_hand);

// Submits whatever has a step to take. False if nothing is submitted: it is finished, or must wait
// for the client.
bool execution_advance(execution *execution, scheduler *scheduler);

// True once it is finished, and nothing is submitted.
bool execution_is_over(const execution *execution);

#endif
