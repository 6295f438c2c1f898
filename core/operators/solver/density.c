// The kernel's spectrum is a triangle over the entries T of corners.h. So for each corner, an
// iteration takes its wave A e at the points, its column A^H W A e, and the type 2 transform of
// that column, tapered. Over the wave, that is the orthant's share of the density.
#include "core/operators/solver/density.h"

#include "core/operators/solver/common.h"
#include "core/operators/solver/corners.h"

enum { WAVE, COLUMN, SHARE, SWEEPS };

// What one step works on.
typedef struct frame {
  const backend_call *call;
  const density *density;
  void *weights, *modes, *wave, *samples, *sums;
} frame;

int density_plan(const backend_call *call, const transform *transform, const nufft_problem *problem,
                 int64_t iterations, density *density) {
  const int64_t *modes = problem->modes;
  density->shape = (spectrum_shape){
      .dim = problem->dim, .single = problem->single, .modes = {modes[0], modes[1], modes[2]}};
  sweep *forward = &density->forward;
  *forward = (sweep){.kind = SWEEP_FORWARD, .transform = transform, .problem = *problem};
  forward->problem.vectors = 1;
  forward->problem.modeord = 0;
  int status = sweep_plan(call, forward);
  // One vector takes the same steps and workspace either way.
  density->adjoint = *forward;
  density->adjoint.kind = SWEEP_ADJOINT;
  density->steps = iterations * corners_count(&density->shape) * SWEEPS * forward->steps;
  int64_t bytes = stage_complex_bytes(problem->single), *total = &density->workspace_bytes;
  *total = forward->workspace_bytes;
  density->modes_offset = solver_reserve(total, stage_volume(modes) * bytes);
  density->wave_offset = solver_reserve(total, problem->points * bytes);
  density->samples_offset = solver_reserve(total, problem->points * bytes);
  density->sums_offset = solver_reserve(total, problem->points * bytes / 2);
  return status;
}

static int at_points(const frame *frame, vector_work work) {
  work.single = frame->density->shape.single;
  work.rows = 1;
  work.count = frame->density->forward.problem.points;
  return solver_run(frame->call, &work);
}

static int clear_reals(const frame *frame, void *reals) {
  const nufft_problem *problem = &frame->density->forward.problem;
  return frame->call->engine->backend->clear(
      frame->call, reals, problem->points * stage_complex_bytes(problem->single) / 2);
}

// A point's own share bounds its density from below, whatever the transforms' errors.
static int balance(const frame *frame) {
  return at_points(frame,
                   (vector_work){.operation = VECTOR_BALANCE,
                                 .output = frame->sums,
                                 .reals = frame->weights,
                                 .factor = (double)stage_volume(frame->density->shape.modes)});
}

// Every point starts with the weight that it would have alone.
static int start(const frame *frame) {
  int status = clear_reals(frame, frame->weights);
  if (!status) status = clear_reals(frame, frame->sums);
  return status ? status : balance(frame);
}

static int before_sweep(const frame *frame, int corner, int which) {
  const spectrum_shape *shape = &frame->density->shape;
  if (which == WAVE) return corners_impulse(frame->call, shape, corner, frame->modes);
  if (which == SHARE) return corners_share(frame->call, shape, corner, true, frame->modes);
  return at_points(frame, (vector_work){.operation = VECTOR_SCALE,
                                        .input = frame->wave,
                                        .output = frame->samples,
                                        .reals = frame->weights});
}

static int after_corner(const frame *frame, int corner) {
  int status = at_points(frame, (vector_work){.operation = VECTOR_CORRELATE,
                                              .input = frame->samples,
                                              .other = frame->wave,
                                              .reals = frame->sums,
                                              .factor = 2});
  return status || corner < corners_count(&frame->density->shape) - 1 ? status : balance(frame);
}

int density_step(const backend_call *call, const density *density, void *weights, void *workspace,
                 int64_t step) {
  char *base = workspace;
  frame frame = {.call = call,
                 .density = density,
                 .weights = weights,
                 .modes = base + density->modes_offset,
                 .wave = base + density->wave_offset,
                 .samples = base + density->samples_offset,
                 .sums = base + density->sums_offset};
  int64_t stages = density->forward.steps, stage = step % stages;
  int which = (int)(step / stages % SWEEPS);
  int corner = (int)(step / stages / SWEEPS % corners_count(&density->shape));
  sweep_arrays arrays[SWEEPS] = {[WAVE] = {NULL, frame.modes, frame.wave, workspace},
                                 [COLUMN] = {NULL, frame.samples, frame.modes, workspace},
                                 [SHARE] = {NULL, frame.modes, frame.samples, workspace}};
  int status = step == 0 ? start(&frame) : NUFFT_OK;
  if (!status && stage == 0) status = before_sweep(&frame, corner, which);
  if (!status)
    status = sweep_step(call, which == COLUMN ? &density->adjoint : &density->forward,
                        arrays[which], stage);
  return status || which != SHARE || stage < stages - 1 ? status : after_corner(&frame, corner);
}
