// What a nufft_plan points to, and what the NUFFT's typed calls share. A plan serves one call at a
// time.
#ifndef NUFFT_CLIENT_LIB_API_PLAN_H
#define NUFFT_CLIENT_LIB_API_PLAN_H

#include "client/lib/api/call.h"
#include "core/operators/nufft/job.h"

typedef struct typed_plan {
  nufft_problem problem;
  nufft_opts opts;     // `server` is our copy
  nufft_handle points; // NULL until they are set
} typed_plan;

// Copies the options that describe a NUFFT.
static inline void plan_take_options(nufft_problem *problem, const nufft_opts *opts) {
  problem->modeord = opts->modeord;
  problem->spread_only = opts->spread_only;
  problem->upsampfac = opts->upsampfac;
  problem->real = opts->real != 0;
}

// Does an apply job or, if `request` is not NULL, submits it. Refuses a plan that is NULL or has no
// points.
int plan_apply(typed_plan *plan, const nufft_job *job, nufft_request *request, error_record *error);

// Passes on the status of a call that had a record of its own, except for the warning about `tol`,
// which was makeplan's to give.
int plan_report(int status, const error_record *error);

#endif
