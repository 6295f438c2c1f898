#include "server/admission.h"

#include "core/job/clock.h"

// No job waits for one whose client has kept the daemon waiting for longer than this in all.
enum { PATIENCE_SECONDS = 5 };

static double silence(const call *call, double now) {
  return call->waiting_since > 0 ? now - call->waiting_since : 0;
}

void admission_start_queued(service *service) {
  if (service->jobs_queued == 0) return;
  double now = job_clock();
  bool busy = service->disposals > 0, taken = false;
  call *call;
  TAILQ_FOREACH (call, &service->calls, link) {
    bool slow = call->peer && call->waited + silence(call, now) > PATIENCE_SECONDS;
    if (!call->gated || call->queued || slow) continue;
    busy = true;
    taken |= call->alone;
  }
  TAILQ_FOREACH (call, &service->calls, link) {
    if (!call->queued) continue;
    if (taken || (call->alone && busy)) return;
    call_admit(call);
    busy = true;
    taken = call->alone;
  }
}

bool admission_drop_silent(service *service, const job_error *reason) {
  double now = job_clock();
  bool dropped = false;
  call *call;
  TAILQ_FOREACH (call, &service->calls, link) {
    if (!call->peer || silence(call, now) <= PATIENCE_SECONDS) continue;
    call_abandon(call, reason, PROTO_RETRY_FREELY);
    dropped = true;
  }
  return dropped;
}

bool admission_may_make_room(const call *call) {
  static const job_error displaced = {
      NUFFT_ERROR_MEMORY, "the client was silent while another job needed this job's memory"};
  return !call->alone || admission_drop_silent(call->service, &displaced);
}
