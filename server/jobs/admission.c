#include "server/jobs/admission.h"

#include "core/base/clock.h"

// No job waits for one whose client has kept the daemon waiting for longer than this in all.
enum { SILENCE_SECONDS = 5 };

static double silence(const call *call, double now) {
  return call->waiting_since > 0 ? now - call->waiting_since : 0;
}

static bool is_worth_waiting_for(const call *call, double now) {
  return !call->queued && !(call->peer && call->waited + silence(call, now) > SILENCE_SECONDS);
}

// The running jobs that are worth waiting for.
typedef struct running_jobs {
  int count;
  bool large;
  proto_alone alone; // the most that any has asked for
} running_jobs;

static void count_running(running_jobs *running, const call *call) {
  running->count++;
  running->large |= call->large;
  if (call->alone > running->alone) running->alone = call->alone;
}

static void admit_in_order(call_queue *queue, running_jobs *running) {
  bool large_ones_wait = false;
  call *call;
  TAILQ_FOREACH (call, &queue->calls, link) {
    if (running->alone == PROTO_ALONE_ENTIRELY) return;
    if (!call->queued) continue;
    if (call->large) {
      large_ones_wait |= running->alone || (call->alone && running->large);
      if (large_ones_wait) continue;
    }
    // Only small jobs are in its way now, so those behind it do not wait long for it to start.
    if (call->alone == PROTO_ALONE_ENTIRELY && running->count > 0) return;
    call_admit(call);
    count_running(running, call);
  }
}

void admission_start_queued(call_queue *queue, bool freeing) {
  if (queue->stats.queued == 0) return;
  double now = clock_seconds();
  running_jobs running = {.large = freeing};
  call *call;
  TAILQ_FOREACH (call, &queue->calls, link)
    if (is_worth_waiting_for(call, now)) count_running(&running, call);
  admit_in_order(queue, &running);
  TAILQ_FOREACH (call, &queue->calls, link)
    if (!call->queued) call->overlapped |= running.count > is_worth_waiting_for(call, now);
}

bool admission_drop_silent(call_queue *queue, const error_record *reason) {
  double now = clock_seconds();
  bool dropped = false;
  call *call;
  TAILQ_FOREACH (call, &queue->calls, link) {
    if (!call->peer || silence(call, now) <= SILENCE_SECONDS) continue;
    call_abandon(call, reason, PROTO_RETRY_FREELY);
    dropped = true;
  }
  return dropped;
}

bool admission_make_room(call *call) {
  static const error_record displaced = ERROR_RECORD(
      NUFFT_ERROR_MEMORY, "the client was silent while another job needed this job's memory");
  if (call->alone && admission_drop_silent(call->queue, &displaced)) return true;
  if (call->alone == PROTO_ALONE_ENTIRELY || (call->alone && !call->overlapped)) return false;
  call->alone++;
  return true;
}
