// A drop-in's plan, in either precision. The programs that use one never retry, so it remembers
// where the points are, and sends them again if the daemon has lost them. FINUFFT obliges its
// callers to keep the points, and lets their threads share a plan; here they take turns.
//
// The functions return the peer's codes, and print the cause of a failure.
#ifndef NUFFT_COMPAT_PLAN_H
#define NUFFT_COMPAT_PLAN_H

#include DROPIN_INTERFACE

#include <stdbool.h>
#include <string.h>

typedef struct dropin_plan dropin_plan;

typedef struct dropin_points {
  int64_t points, targets;
  const void *x, *y, *z, *s, *t, *u;
} dropin_points;

int dropin_plan_create(bool single, int type, int dim, const int64_t *modes, int sign, int vectors,
                       double tol, const dropin_opts *theirs, dropin_plan **made);
int dropin_plan_set_points(dropin_plan *plan, dropin_points points);
int dropin_plan_execute(dropin_plan *plan, void *c, void *f, bool adjoint);
int dropin_plan_destroy(dropin_plan *plan);

// Whether a call with this status deserves a second try, because a restarted daemon may answer it.
// One that works in place may have lost its input, and a reset of the device has freed the caller's
// points.
static inline bool dropin_should_retry(int status, const void *c, const void *f) {
  if (status != NUFFT_ERROR_LOST) return status == NUFFT_ERROR_CONNECTION && c != f;
  nufft_error error = {.size = sizeof error};
  nufft_get_error(&error);
  return strcmp(error.argument, "device") != 0;
}

#endif
