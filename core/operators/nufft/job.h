// The NUFFT as a job: its parameters, limits and arrays.
//
//   bind    x, y, z [points]; for type 3 also s, t, u [targets]; the first `dim` of each
//   apply   c [vectors][points], and f [vectors][n3][n2][n1] or, for type 3, [vectors][targets]
//   run     all of them
//
// If `ragged`, each vector has its own points: bind adds offsets [vectors + 1], and c is
// [1][points].
//
// If `real`, c holds reals, and f only the modes from 0 up to n1 / 2 on its fastest axis.
//
// c is the input of types 1 and 3, and f of type 2. The adjoint swaps them; a bind job with
// `adjoint` readies it. Types 1 and 2 are linear operators, and so take the solver's parameters
// too.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_JOB_H
#define NUFFT_CORE_OPERATORS_NUFFT_JOB_H

#include "core/job/builder.h"

// The smallest tolerances that are met. 1e-6f lies just under 1e-6, so both spellings pass.
#define NUFFT_FLOOR_SINGLE ((double)1e-6F)
#define NUFFT_FLOOR_DOUBLE 1e-13

// Sorted points and grid cells along an axis are numbered in 32 bits.
#define NUFFT_MAX_POINTS ((int64_t)INT32_MAX)
#define NUFFT_MAX_AXIS_MODES ((int64_t)1 << 30)

enum {
  NUFFT_JOB_TYPE,
  NUFFT_JOB_DIM,
  NUFFT_JOB_PRECISION, // NUFFT_JOB_DOUBLE or NUFFT_JOB_SINGLE
  NUFFT_JOB_TOL,
  NUFFT_JOB_MODES,
  NUFFT_JOB_POINTS,
  NUFFT_JOB_TARGETS,
  NUFFT_JOB_SIGN,
  NUFFT_JOB_VECTORS,
  NUFFT_JOB_MODEORD, // 0: increasing; 1: FFT order
  NUFFT_JOB_ADJOINT,
  NUFFT_JOB_SPREAD_ONLY, // 0, or NUFFT_SPREAD_AS_*
  NUFFT_JOB_UPSAMPFAC,
  NUFFT_JOB_RAGGED,
  NUFFT_JOB_REAL,
  NUFFT_JOB_PARAMETER_COUNT
};
enum { NUFFT_JOB_DOUBLE, NUFFT_JOB_SINGLE };

// The parameters as a struct, for C callers and for the engine.
typedef struct nufft_problem {
  int type, dim;
  bool single;
  double tol;
  int64_t modes[3]; // unused by type 3; nufft_job_problem gives 1 beyond `dim`
  int64_t points, targets, vectors;
  int sign, modeord;
  bool adjoint;
  int spread_only; // unused by type 3
  double upsampfac;
  bool ragged;
  bool real;
} nufft_problem;

// The length of an axis of f.
static inline int64_t nufft_axis_entries(const nufft_problem *parameters, int axis) {
  int64_t modes = parameters->modes[axis];
  return axis == 0 && parameters->real && modes > 0 ? modes / 2 + 1 : modes;
}

// Starts a run or bind job with the problem's parameters. It borrows the modes.
void nufft_job_build(job_builder *job, nufft_verb verb, const nufft_problem *problem);

// Adds those of x, y, z, s, t and u that the problem has.
void nufft_job_build_points(job_builder *job, const nufft_problem *problem,
                            const void *const coordinates[6]);

// A checked job of any verb, with no data. May return the tolerance warning.
int nufft_job_make(job *job, nufft_verb verb, const nufft_problem *problem, error_record *error);

// Of a checked job. The sign is +1 or -1, and the tolerance is raised to the floor unless it only
// chooses the kernel of spread-only mode.
nufft_problem nufft_job_problem(const job *job);

// "x", "y", "z", "s", "t", "u".
extern const char *const nufft_coordinate_names[6];

// The operator's `infer`.
int nufft_job_infer(job *job, struct job_inference *given, error_record *error);

#endif
