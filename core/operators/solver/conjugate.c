#include "core/operators/solver/conjugate.h"

#include "core/operators/solver/common.h"
#include "core/operators/solver/faults.h"

#include <stdlib.h>
#include <string.h>

// The search direction is kept divided by the residual's norm. Its length is then near 1, so that
// single precision neither overflows nor underflows, whatever the scale of the data.
enum { RESIDUAL, DIRECTION, PRODUCT };

typedef struct descent {
  solver_outcome outcome;
  double first_norm, norm; // of the residual
  double length_squared;   // of the direction
  double steepest;         // the largest curvature that any direction has had
  double stride;           // along the direction, in this iteration
} descent;

// What one step works on.
typedef struct frame {
  const backend_call *call;
  conjugate *solver;
  const job *job;
  void *solution, *vectors[3];
  double *scalars;
} frame;

static int64_t scalar_count(const conjugate *solver) {
  return solver->images * larger(2, vector_parts(solver->modes));
}

static int64_t stack_bytes(const conjugate *solver) {
  return solver->images * solver->modes * stage_complex_bytes(solver->normal.problem.single);
}

int conjugate_plan(const backend_call *call, const transform *transform, const job *job,
                   const weighting *weighting, conjugate *solver) {
  nufft_problem problem = nufft_job_problem(job);
  solver->parameters = solver_job_parameters(job);
  solver->adjoint = weighting_sweep(weighting, SWEEP_ADJOINT, transform, &problem);
  solver->normal = weighting_sweep(weighting, SWEEP_NORMAL, transform, &problem);
  solver->adjoint.coils = solver->normal.coils = solver->parameters.coils;
  solver->images = problem.vectors / larger(1, solver->parameters.coils);
  solver->modes = stage_volume(problem.modes);
  int status = sweep_plan(call, &solver->adjoint);
  if (!status) status = sweep_plan(call, &solver->normal);
  if (status) return status;
  int64_t *total = &solver->workspace_bytes;
  *total = larger(solver->adjoint.workspace_bytes, solver->normal.workspace_bytes);
  for (int i = 0; i < 3; i++)
    solver->vector_offsets[i] = solver_reserve(total, stack_bytes(solver));
  solver->scalars_offset = solver_reserve(total, scalar_count(solver) * (int64_t)sizeof(double));
  solver->descents = calloc((size_t)solver->images, sizeof *solver->descents);
  solver->scalars = calloc((size_t)scalar_count(solver), sizeof *solver->scalars);
  return solver->descents && solver->scalars ? NUFFT_OK : error_no_host_memory(call->error);
}

void conjugate_destroy(const conjugate *solver) {
  free(solver->descents);
  free(solver->scalars);
}

// ---- Arithmetic on every image ----

static vector_work whole_stack(const conjugate *solver, const void *input) {
  return (vector_work){.single = solver->normal.problem.single,
                       .rows = solver->images,
                       .count = solver->modes,
                       .input = input};
}

// Leaves the real part of each image's product at the start of the host's scalars.
static int dot(const frame *frame, int left, int right) {
  const backend_call *call = frame->call;
  const conjugate *solver = frame->solver;
  vector_work work = whole_stack(solver, frame->vectors[left]);
  work.other = frame->vectors[right];
  int64_t parts = vector_parts(solver->modes);
  int status = solver_stages(call)->dots(call, &work, frame->scalars);
  if (!status)
    status = call->engine->backend->copy(call, solver->scalars, frame->scalars,
                                         solver->images * parts * (int64_t)sizeof(double));
  if (!status) status = call->engine->backend->stream_wait(call);
  for (int64_t image = 0; image < solver->images && !status; image++) {
    double sum = 0;
    for (int64_t part = 0; part < parts; part++) sum += solver->scalars[image * parts + part];
    solver->scalars[image] = sum;
    if (!isfinite(sum))
      status = faults_blame(call, frame->job,
                            "the solve overflowed; scale down the data, the weights or the maps");
  }
  return status;
}

static void set_pair(const conjugate *solver, int64_t image, double own, double added) {
  solver->scalars[2 * image] = own;
  solver->scalars[2 * image + 1] = added;
}

// output = own output + added input, by each image's pair.
static int combine(const frame *frame, void *output, int input) {
  const backend_call *call = frame->call;
  vector_work work = whole_stack(frame->solver, frame->vectors[input]);
  work.operation = VECTOR_COMBINE;
  work.output = output;
  int64_t bytes = work.rows * (int64_t)sizeof *work.pairs;
  if (work.rows <= VECTOR_PAIRS) {
    memcpy(work.pairs, frame->solver->scalars, bytes);
    return solver_run(call, &work);
  }
  work.scalars = frame->scalars;
  int status = call->engine->backend->copy(call, frame->scalars, frame->solver->scalars, bytes);
  return status ? status : solver_run(call, &work);
}

// ---- The iteration ----

static int finish(const frame *frame) {
  conjugate *solver = frame->solver;
  double report[SOLVER_REPORT_COUNT] = {[SOLVER_REPORT_ITERATIONS] = (double)solver->iterations,
                                        [SOLVER_REPORT_TOEPLITZ] = solver->normal.toeplitz != NULL};
  for (const descent *own = solver->descents; own < solver->descents + solver->images; own++) {
    report[SOLVER_REPORT_OUTCOME] = fmax(report[SOLVER_REPORT_OUTCOME], own->outcome);
    if (own->first_norm > 0)
      report[SOLVER_REPORT_RESIDUAL] =
          fmax(report[SOLVER_REPORT_RESIDUAL], own->norm / own->first_norm);
  }
  solver->done = true;
  return frame->call->engine->backend->copy(frame->call, solver_data(frame->job, "report"), report,
                                            sizeof report);
}

// Judges each image by its new residual, and chooses its next direction.
static int turn(const frame *frame) {
  conjugate *solver = frame->solver;
  double rtol = solver->parameters.rtol, worst = 0;
  int status = dot(frame, RESIDUAL, RESIDUAL);
  if (status) return status;
  // Downwards, since the pairs overwrite the products.
  for (int64_t image = solver->images - 1; image >= 0; image--) {
    descent *own = &solver->descents[image];
    double norm = sqrt(solver->scalars[image]);
    if (!solver->started) *own = (descent){.outcome = SOLVER_UNFINISHED, .first_norm = norm};
    if (norm <= rtol * own->first_norm)
      own->outcome = SOLVER_CONVERGED;
    else if (rtol == 0 && norm <= solver->normal.problem.tol * own->first_norm)
      own->outcome = SOLVER_STALLED; // what is left is the operator's error
    bool going = own->outcome == SOLVER_UNFINISHED;
    double kept = going && solver->started ? norm / own->norm : 0;
    set_pair(solver, image, kept, going ? 1 / norm : 0);
    own->length_squared = 1 + kept * kept * own->length_squared;
    own->norm = norm;
    if (going) worst = fmax(worst, norm / own->first_norm);
  }
  solver->started = true;
  if ((worst == 0 && rtol > 0) || solver->iterations == solver->parameters.iterations)
    return finish(frame);
  double spent = (double)solver->iterations / (double)solver->parameters.iterations;
  solver->progress = fmax(solver->progress, fmax(spent, log(worst) / log(rtol)));
  return combine(frame, frame->vectors[DIRECTION], RESIDUAL);
}

// Along a direction that is nearly flat, the operator is mostly its own error, and a step would
// ruin the solution.
static void choose_stride(descent *own, double product, double tol) {
  own->stride = 0;
  if (own->outcome != SOLVER_UNFINISHED) return;
  double curvature = product / own->length_squared;
  own->steepest = fmax(own->steepest, curvature);
  if (curvature > tol * own->steepest)
    own->stride = own->norm / product;
  else
    own->outcome = SOLVER_STALLED;
}

// The product holds A^H W A times the direction.
static int descend(const frame *frame) {
  conjugate *solver = frame->solver;
  int status = NUFFT_OK;
  if (solver->parameters.tikhonov > 0) {
    for (int64_t image = 0; image < solver->images; image++)
      set_pair(solver, image, 1, solver->parameters.tikhonov);
    status = combine(frame, frame->vectors[PRODUCT], DIRECTION);
  }
  if (!status) status = dot(frame, DIRECTION, PRODUCT);
  if (status) return status;
  for (int64_t image = 0; image < solver->images; image++)
    choose_stride(&solver->descents[image], solver->scalars[image], solver->normal.problem.tol);
  for (int64_t image = 0; image < solver->images; image++)
    set_pair(solver, image, 1, solver->descents[image].stride);
  status = combine(frame, frame->solution, DIRECTION);
  for (int64_t image = 0; image < solver->images; image++)
    set_pair(solver, image, 1, -solver->descents[image].stride);
  solver->iterations++;
  return status ? status : combine(frame, frame->vectors[RESIDUAL], PRODUCT);
}

// A right side whose squares underflow would pass for zero. Magnified, only zero does. The
// direction starts as zeros, and ends so unless this fails.
static int refuse_underflow(const frame *frame) {
  const conjugate *solver = frame->solver;
  int status = dot(frame, RESIDUAL, RESIDUAL);
  bool suspect = false;
  for (int64_t image = solver->images - 1; image >= 0 && !status; image--) {
    bool tiny = solver->scalars[image] < 1e-280;
    set_pair(solver, image, 0, tiny ? 1e200 : 0);
    suspect |= tiny;
  }
  if (!suspect) return status;
  status = combine(frame, frame->vectors[DIRECTION], RESIDUAL);
  if (!status) status = dot(frame, DIRECTION, DIRECTION);
  for (int64_t image = 0; image < solver->images && !status; image++)
    if (solver->scalars[image] > 0)
      status = error_raise(frame->call->error, NUFFT_ERROR_ARGUMENT,
                           "the solve underflowed; scale up the data, the weights or the maps");
  return status;
}

static int start(const frame *frame) {
  const backend *backend = frame->call->engine->backend;
  int64_t bytes = stack_bytes(frame->solver);
  int status = backend->clear(frame->call, frame->solution, bytes);
  if (!status) status = backend->clear(frame->call, frame->vectors[DIRECTION], bytes);
  return status ? status : refuse_underflow(frame);
}

int conjugate_step(const backend_call *call, conjugate *solver, const job *job, void *workspace) {
  frame frame = {.call = call,
                 .solver = solver,
                 .job = job,
                 .solution = solver_data(job, "f"),
                 .scalars = (double *)((char *)workspace + solver->scalars_offset)};
  for (int i = 0; i < 3; i++) frame.vectors[i] = (char *)workspace + solver->vector_offsets[i];
  const sweep *sweep = solver->started ? &solver->normal : &solver->adjoint;
  sweep_arrays arrays = {.maps = solver_data(job, "maps"),
                         .input =
                             solver->started ? frame.vectors[DIRECTION] : solver_data(job, "c"),
                         .output = frame.vectors[solver->started ? PRODUCT : RESIDUAL],
                         .workspace = workspace};
  int status = sweep_step(call, sweep, arrays, solver->stage++);
  if (status || solver->stage < sweep->steps) return status;
  solver->stage = 0;
  status = solver->started ? descend(&frame) : start(&frame);
  return status ? status : turn(&frame);
}
