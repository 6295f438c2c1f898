#include "server/admission.h"

#include "core/base/clock.h"

// No job waits for one whose client has kept the daemon waiting for longer than this in all.
enum { PATIENCE_SECONDS = 5 };

static double silence(const call *call, double now) {
  return call->waiting_since > 0 ? now - call->waiting_since : 0;
}

static bool is_worth_waiting_for(const call *call, double now) {
  return !call->queued && !(call->peer && call->waited + silence(call, now) > PATIENCE_SECONDS);
}

// The running jobs that are worth waiting for.
typedef struct traffic {
  int jobs;
  bool large;
  proto_alone alone; // the most that any has asked for
} traffic;

static void add_to_traffic(traffic *traffic, const call *call) {
  traffic->jobs++;
  traffic->large |= call->large;
  if (call->alone > traffic->alone) traffic->alone = call->alone;
}

static void admit_in_order(service *service, traffic *traffic) {
  bool large_ones_wait = false;
  call *call;
  TAILQ_FOREACH (call, &service->calls, link) {
    if (traffic->alone == PROTO_ALONE_ENTIRELY) return;
    if (!call->queued) continue;
    if (call->large) {
      large_ones_wait |= traffic->alone || (call->alone && traffic->large);
      if (large_ones_wait) continue;
    }
    // Only small jobs are in its way now, so those behind it do not wait long for it to start.
    if (call->alone == PROTO_ALONE_ENTIRELY && traffic->jobs > 0) return;
    call_admit(call);
    add_to_traffic(traffic, call);
  }
}

void admission_start_queued(service *service) {
  if (service->jobs_queued == 0) return;
  double now = clock_seconds();
  traffic traffic = {.large = service->disposals > 0};
  call *call;
  TAILQ_FOREACH (call, &service->calls, link)
    if (is_worth_waiting_for(call, now)) add_to_traffic(&traffic, call);
  admit_in_order(service, &traffic);
  TAILQ_FOREACH (call, &service->calls, link)
    if (!call->queued) call->had_company |= traffic.jobs > is_worth_waiting_for(call, now);
}

bool admission_drop_silent(service *service, const error_record *reason) {
  double now = clock_seconds();
  bool dropped = false;
  call *call;
  TAILQ_FOREACH (call, &service->calls, link) {
    if (!call->peer || silence(call, now) <= PATIENCE_SECONDS) continue;
    call_abandon(call, reason, PROTO_RETRY_FREELY);
    dropped = true;
  }
  return dropped;
}

bool admission_make_room(call *call) {
  static const error_record displaced = ERROR_RECORD(
      NUFFT_ERROR_MEMORY, "the client was silent while another job needed this job's memory");
  if (call->alone && admission_drop_silent(call->service, &displaced)) return true;
  if (call->alone == PROTO_ALONE_ENTIRELY || (call->alone && !call->had_company)) return false;
  call->alone++;
  return true;
}
