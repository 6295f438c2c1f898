// What a nufft_plan points to. It serves one call at a time.
#ifndef NUFFT_CLIENT_HANDLE_H
#define NUFFT_CLIENT_HANDLE_H

#include "client/place.h"
#include "core/job/nufft_job.h"

typedef struct handle {
  nufft_parameters parameters;
  nufft_opts opts; // `server` is our copy
  bool has_points;
  // A handle with an empty point set stays unplaced, and each call is a one-shot.
  bool placed;
  place place;
} handle;

// Refuses a plan that is NULL or has no points.
int handle_check(const handle *plan, job_error *error);

static inline job_verb handle_verb(const handle *plan) {
  return plan->placed ? JOB_APPLY : JOB_RUN;
}

// Runs a checked job of that verb or, if `request` is not NULL, submits it.
int handle_run(handle *plan, job *job, nufft_request *request, job_error *error);

#endif
