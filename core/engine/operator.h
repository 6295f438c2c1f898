// The half of an operator's row that runs on a device; core/job/job.h has the other half.
// Jobs arrive checked, with every array resident, aligned to its element and clear of the output
// unless the job is in place. A setting alone may be elsewhere.
#ifndef NUFFT_CORE_ENGINE_OPERATOR_H
#define NUFFT_CORE_ENGINE_OPERATOR_H

#include "core/engine/backend.h"
#include "core/job/job.h"

#include <nufft_core.h>

// How one apply job will run.
typedef struct operator_schedule {
  int64_t workspace_bytes;
  int64_t steps;
  int64_t slice; // how much of the batch goes through the workspace at once
} operator_schedule;

// Takes the place of a schedule for a job whose steps depend on its values, or share host memory.
// It belongs to one task.
typedef struct operator_loop {
  int64_t workspace_bytes;
  double progress; // from 0 to 1
  bool done;
  // May block, but allocates nothing on the device.
  int (*step)(const backend_call *call, struct operator_loop *loop, const job *job,
              void *workspace);
  void (*destroy)(const backend_call *call, struct operator_loop *loop);
} operator_loop;

typedef struct operator_row {
  // Makes a state from a bind or run job, taking its plan from the engine's cache. Blocks.
  int (*bind)(const backend_call *call, const job *job, void **state);
  void (*unbind)(const backend_call *call, void *state);
  // Reads no array. Blocks only the first time that a plan meets a batch size.
  int (*schedule)(const backend_call *call, const void *state, const job *job,
                  operator_schedule *schedule);
  // Enqueues one step, allocating nothing. The workspace carries data from each to the next.
  int (*step)(const backend_call *call, const void *state, const job *job,
              const operator_schedule *schedule, void *workspace, int64_t step);
  // Sets `*loop` if the job needs one, which must then be destroyed after an error too. Reads no
  // array, and may block. NULL if no job does.
  int (*start_loop)(const backend_call *call, void *state, const job *job, operator_loop **loop);
  // The most that an apply job leaves in the state, beyond what binding did. Does not use the
  // device. NULL if no job leaves anything.
  int64_t (*kept_bytes)(const nufft_core_engine *engine, const void *state, const job *job);
  // Waits for the steps, and fails if they met a bad value. NULL if none can.
  int (*verdict)(const backend_call *call, void *state);
  void (*report)(const nufft_core_engine *engine, const void *state, nufft_core_report *report);
} operator_row;

// The nufft_state of engine.h.
struct nufft_state {
  nufft_core_engine *engine;
  const operator_row *row;
  void *value;
};

#define OPERATOR_DECLARE_ROW(NAME, name) extern const operator_row name##_operator_row;
JOB_OPERATORS(OPERATOR_DECLARE_ROW)

const operator_row *operator_of(const job *job);

#endif
