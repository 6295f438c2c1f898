// The solver as a job. It acts on a job of any linear operator A, which takes these parameters too.
// W is the weights, f is in A's domain and c is in its range.
//
//   action    inputs                  outputs
//   weigh     [weights]                           the state keeps them as W; none means ones
//   normal    [weights], f            g           g = A^H W A f
//   solve     [weights], [maps], c    f, report   least squares, by conjugate gradients
//   density                           weights     density compensation
//
// weights is one real vector of the range, maps is `coils` vectors of the domain, and report is
// float64 [SOLVER_REPORT_COUNT]. A solve's f has one vector for every `coils` of c. Weights that
// normal or solve is given are for that job alone, in place of the state's.
#ifndef NUFFT_CORE_OPERATORS_SOLVER_JOB_H
#define NUFFT_CORE_OPERATORS_SOLVER_JOB_H

#include "core/job/job.h"

enum {
  SOLVER_JOB_ACTION = JOB_SOLVER_SLOT,
  SOLVER_JOB_WEIGHTED,
  SOLVER_JOB_COILS,
  SOLVER_JOB_ITERATIONS,
  SOLVER_JOB_TIKHONOV,
  SOLVER_JOB_RTOL,
  // On the wire an rtol of 0 stands for the default, so a caller's 0 travels as this flag.
  SOLVER_JOB_FIXED_ITERATIONS,
  SOLVER_JOB_END
};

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
  double tikhonov;
  double rtol; // 0: take exactly that many iterations
} solver_parameters;

// Of a checked job, with the default in place of an rtol that is not given.
solver_parameters solver_job_parameters(const job *job);

#endif
