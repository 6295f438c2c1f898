#include "server/jobs/execution.h"

#include "core/base/clock.h"

// A job with small arrays may still have a large grid, or many steps. Past these it takes turns.
enum { SMALL_WORKSPACE_BYTES = 64 << 20, SMALL_STEPS = 16 };

// The work is the first member of an execution_work.
static execution *execution_of(work *work) { return ((execution_work *)work)->execution; }

static nufft_engine *engine_of(const execution *execution) {
  return execution->transfer.streams->engine;
}

static bool has_all_inputs(const execution *execution) {
  return transfer_complete_arrays(&execution->transfer) >= execution->input_count;
}

static int create_task(execution *execution, void *stream, error_record *error) {
  if (execution->task) return NUFFT_OK;
  return nufft_task_create(engine_of(execution), &execution->job, execution->state, stream,
                           &execution->task, error);
}

static void destroy_task(execution *execution) {
  nufft_task_destroy(execution->task);
  execution->task = NULL;
  if (execution->stream) stream_pool_return(execution->transfer.streams, execution->stream);
  execution->stream = NULL;
}

// Takes a step and, after the last, keeps only the state.
static int step_task(execution *execution, error_record *error) {
  int status = nufft_task_step(execution->task, error);
  if (status) return status;
  execution->progress = nufft_task_progress(execution->task);
  nufft_phase phase = nufft_task_phase(execution->task);
  execution->planned = phase > NUFFT_PHASE_PLAN;
  execution->computed = phase == NUFFT_PHASE_DONE;
  if (execution->computed && execution->job.verb == NUFFT_BIND)
    execution->state = nufft_task_take_state(execution->task);
  return NUFFT_OK;
}

// ---- The compute work ----

static lane compute_lane(const execution *execution) {
  if (execution->computed || execution->stopping) return LANE_NONE;
  if (!execution->planned) return LANE_PLAN;
  return execution->may_compute ? LANE_COMPUTE : LANE_NONE;
}

static lane run_task(work *work) {
  execution *execution = execution_of(work);
  error_record *error = &execution->compute_work.error;
  if (execution->stopping) return LANE_NONE;
  double start = clock_seconds();
  int status = execution->stream ? NUFFT_OK
                                 : stream_pool_take(execution->transfer.streams, false,
                                                    &execution->stream, error);
  if (status) return LANE_NONE;
  void *stream = execution->stream->handle;
  status = create_task(execution, stream, error);
  if (!status) status = step_task(execution, error);
  // Waiting keeps one step of each lane on the device, so a turn taken here is a turn taken there.
  // After an error, it keeps the copy work from freeing arrays that are still being read.
  error_record later;
  int waited = nufft_engine_stream_wait(engine_of(execution), stream, status ? &later : error);
  execution->compute_seconds += clock_seconds() - start;
  // A client that is slow to read then holds only its outputs.
  if (execution->computed) destroy_task(execution);
  return status || waited ? LANE_NONE : compute_lane(execution);
}

// ---- The copy work ----

static lane finish(execution *execution, bool failed) {
  destroy_task(execution);
  error_record error;
  int status = transfer_close(&execution->transfer, &error);
  if (status && !execution->copy_work.error.code) execution->copy_work.error = error;
  // Most faults spare the device. After one that does not, even an empty stream reports it.
  execution->poisoned =
      (status || failed) && nufft_engine_stream_wait(engine_of(execution), NULL, &error);
  if (execution->poisoned && !execution->copy_work.error.code) execution->copy_work.error = error;
  execution->finished = true;
  return LANE_NONE;
}

static lane abort_step(work *work) { return finish(execution_of(work), true); }

// Goes on by itself while the socket thread has no news to act on.
static lane copy_in(work *work) {
  execution *execution = execution_of(work);
  transfer *transfer = &execution->transfer;
  error_record *error = &execution->copy_work.error;
  bool had_chunks = transfer->incoming.count > 0;
  int complete = transfer_complete_arrays(transfer);
  if (execution->stopping || (!transfer->stream && transfer_open(transfer, false, error)) ||
      transfer_receive(transfer, error) || transfer_wait(transfer, error))
    return LANE_NONE;
  bool has_news = had_chunks || transfer_complete_arrays(transfer) > complete;
  return !has_news && transfer_can_receive(transfer) ? LANE_COPY : LANE_NONE;
}

static lane copy_out(work *work) {
  execution *execution = execution_of(work);
  transfer *transfer = &execution->transfer;
  error_record *error = &execution->copy_work.error;
  if (execution->stopping || transfer_send(transfer, error)) return LANE_NONE;
  if (transfer_complete_arrays(transfer) == execution->job.array_count)
    return finish(execution, false);
  if (transfer_wait(transfer, error)) return LANE_NONE;
  return transfer->outgoing.count == 0 && transfer_can_send(transfer) ? LANE_COPY : LANE_NONE;
}

// Its plan is cached by now, and its few points are quick to sort again on an ordinary stream.
static lane treat_as_large(execution *execution) {
  destroy_task(execution);
  execution->small = execution->planned = false;
  transfer_wait(&execution->transfer, &execution->copy_work.error);
  return LANE_NONE;
}

static lane run_small(work *work) {
  execution *execution = execution_of(work);
  transfer *transfer = &execution->transfer;
  error_record *error = &execution->copy_work.error;
  if (execution->stopping || (!transfer->stream && (transfer_open(transfer, true, error) ||
                                                    transfer_receive(transfer, error))))
    return LANE_NONE;
  double start = clock_seconds();
  if (create_task(execution, transfer->stream->handle, error)) return LANE_NONE;
  for (int i = 0; i < SMALL_STEPS && !execution->computed; i++) {
    if (nufft_task_workspace_bytes(execution->task) > SMALL_WORKSPACE_BYTES)
      return treat_as_large(execution);
    if (step_task(execution, error)) return LANE_NONE;
  }
  lane next = LANE_NONE;
  if (execution->computed)
    copy_out(work);
  else if (!transfer_wait(transfer, error))
    next = LANE_QUICK;
  execution->compute_seconds += clock_seconds() - start;
  return next;
}

// ---- The socket thread ----

// A one-shot can be planned once it has the arrays that a bind job would have.
static int count_planning_inputs(const job *job, int input_count) {
  struct job bind = *job;
  bind.verb = NUFFT_BIND;
  error_record error;
  if (job->verb != NUFFT_RUN || is_error(job_check(&bind, &error))) return input_count;
  int count = input_count;
  while (count > 0 && !job_find_array(&bind, job->arrays[count - 1].name)) count--;
  return count;
}

void execution_prepare(execution *execution, const work *pattern, bool inputs_at_hand) {
  const job *job = &execution->job;
  bool outputs_at_once = true;
  for (int i = 0; i < job->array_count; i++) {
    const job_array *array = &job->arrays[i];
    execution->input_count += !array->output;
    if (array->output && array->bytes > 0 && !execution->transfer.placements[i].segment)
      outputs_at_once = execution->transfer.replies_whole;
  }
  execution->small = inputs_at_hand && outputs_at_once && proto_job_bytes(job) <= PROTO_SMALL_BYTES;
  execution->planning_inputs = execution->small
                                   ? execution->input_count
                                   : count_planning_inputs(job, execution->input_count);
  execution->inputs_written = -1;
  execution->copy_work = execution->compute_work =
      (execution_work){.work = *pattern, .execution = execution};
  execution->compute_work.work.step = run_task;
}

static void note_failure(execution *execution, const execution_work *part) {
  if (part->work.submitted || !part->error.code || execution->error.code) return;
  execution->error = part->error;
  execution->stopping = true;
}

static void submit_copy(execution *execution, scheduler *scheduler, lane (*step)(work *),
                        lane lane) {
  execution->copy_work.work.step = step;
  scheduler_submit(scheduler, &execution->copy_work.work, lane);
}

static void advance_copy(execution *execution, scheduler *scheduler) {
  const transfer *transfer = &execution->transfer;
  if (transfer->stream) execution->inputs_written = transfer_complete_arrays(transfer);
  if (!transfer->stream || !has_all_inputs(execution)) {
    if (!transfer->stream || transfer_can_receive(transfer))
      submit_copy(execution, scheduler, copy_in, LANE_COPY);
  } else if (!execution->compute_work.work.submitted && execution->computed &&
             (!execution->sending || transfer_can_send(transfer))) {
    execution->sending = true;
    submit_copy(execution, scheduler, copy_out, LANE_COPY);
  }
}

static void advance_compute(execution *execution, scheduler *scheduler) {
  if (execution->inputs_written < execution->planning_inputs) return;
  execution->may_compute = execution->inputs_written >= execution->input_count;
  lane lane = compute_lane(execution);
  if (lane != LANE_NONE) scheduler_submit(scheduler, &execution->compute_work.work, lane);
}

bool execution_advance(execution *execution, scheduler *scheduler) {
  const work *copy = &execution->copy_work.work, *compute = &execution->compute_work.work;
  note_failure(execution, &execution->copy_work);
  note_failure(execution, &execution->compute_work);
  if (copy->submitted && copy->step != copy_in) return true;
  if (!copy->submitted && execution->finished) return false;
  if (execution->stopping) {
    if (!copy->submitted && !compute->submitted)
      submit_copy(execution, scheduler, abort_step, LANE_COPY);
  } else if (!copy->submitted && execution->small) {
    submit_copy(execution, scheduler, run_small, LANE_QUICK);
  } else {
    if (!copy->submitted) advance_copy(execution, scheduler);
    if (!compute->submitted && !execution->sending) advance_compute(execution, scheduler);
  }
  return copy->submitted || compute->submitted;
}

bool execution_is_over(const execution *execution) {
  return !execution->copy_work.work.submitted && execution->finished;
}
