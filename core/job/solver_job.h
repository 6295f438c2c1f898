// What a NUFFT's job can do besides transforming. A is the type 2 transform, and W the weights.
//
//   action    inputs                  outputs
//   weigh     [weights]                           the state keeps them as W; none means ones
//   normal    f                       g           g = A^H W A f
//   solve     [weights], [maps], c    f, report   least squares, by conjugate gradients
//   density                           weights     density compensation
//
// weights is [points], maps is [coils][n3][n2][n1] and report is float64 [SOLVER_REPORT_COUNT]. A
// solve's f has one vector for every `coils` of c.
#ifndef NUFFT_JOB_SOLVER_JOB_H
#define NUFFT_JOB_SOLVER_JOB_H

#include "core/job/nufft_job.h"

typedef enum solver_action {
  SOLVER_TRANSFORM,
  SOLVER_WEIGH,
  SOLVER_NORMAL,
  SOLVER_SOLVE,
  SOLVER_DENSITY,
  SOLVER_ACTION_COUNT
} solver_action;

// A job keeps its memory while it runs, and others may be waiting for that. So it must end.
enum { SOLVER_MAX_ITERATIONS = 10000 };

// Ends with NULL.
extern const char *const solver_action_names[SOLVER_ACTION_COUNT + 1];

// Each is that of the worst image.
enum {
  SOLVER_REPORT_OUTCOME,
  SOLVER_REPORT_ITERATIONS,
  SOLVER_REPORT_RESIDUAL,
  SOLVER_REPORT_TOEPLITZ,
  SOLVER_REPORT_COUNT
};
typedef enum solver_outcome { SOLVER_CONVERGED, SOLVER_STALLED, SOLVER_UNFINISHED } solver_outcome;

typedef struct solver_parameters {
  solver_action action;
  bool weighted;
  int64_t coils; // 0 if there are no maps
  int64_t iterations;
  double tikhonov, rtol;
} solver_parameters;

// nufft_job_make, with these parameters too.
int solver_job_make(job *job, job_verb verb, const nufft_parameters *transform,
                    const solver_parameters *parameters, job_error *error);

// Of a checked job. An rtol of 0 is replaced by its default.
solver_parameters solver_job_parameters(const job *job);

// For the operator's check: the first for any job, and the second for any but a transform.
int solver_job_check(const job *job, job_error *error);
int solver_job_add_arrays(job *job, job_error *error);

#endif
