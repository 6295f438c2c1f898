// The kernel's spectrum is a triangle over the entries T of corners.h. So for each corner, an
// iteration takes its wave A e at the points, its column A^H W A e, and the type 2 transform of
// that column, tapered. Over the wave, that is the orthant's share of the density.
#include "core/operators/nufft/density.h"

#include "core/operators/linop/stack.h"
#include "core/operators/nufft/corners.h"

#include <stdlib.h>

enum { WAVE, COLUMN, SHARE, PRODUCTS };

typedef struct density {
  operator_stepper stepper;
  corners corners;
  const job_array *weights;
  int64_t position, steps;
  int64_t modes_offset, wave_offset, samples_offset, sums_offset;
} density;

// What one step works on.
typedef struct frame {
  const backend_call *call;
  const corners *corners;
  void *weights, *modes, *wave, *samples, *sums;
} frame;

static int at_points(const frame *frame, vector_work work) {
  work.single = frame->corners->op.single;
  work.rows = 1;
  work.count = frame->corners->op.range;
  return stack_run(frame->call, &work);
}

static int clear_reals(const frame *frame, void *reals) {
  const linop *op = &frame->corners->op;
  return frame->call->engine->backend->clear(frame->call, reals,
                                             op->range * linop_value_bytes(op) / 2);
}

// A point's own share bounds its density from below, whatever the transforms' errors.
static int divide_by_density(const frame *frame) {
  return at_points(frame, (vector_work){.operation = VECTOR_DIVIDE,
                                        .output = frame->sums,
                                        .reals = frame->weights,
                                        .factor = (double)frame->corners->op.domain});
}

// Every point starts with the weight that it would have alone.
static int start(const frame *frame) {
  int status = clear_reals(frame, frame->weights);
  if (!status) status = clear_reals(frame, frame->sums);
  return status ? status : divide_by_density(frame);
}

static int before_product(const frame *frame, int corner, int product) {
  if (product == WAVE) return corners_impulse(frame->call, frame->corners, corner, frame->modes);
  if (product == SHARE)
    return corners_share(frame->call, frame->corners, corner, true, frame->modes);
  return at_points(frame, (vector_work){.operation = VECTOR_MULTIPLY,
                                        .input = frame->wave,
                                        .output = frame->samples,
                                        .reals = frame->weights,
                                        .factor = 1});
}

static int after_corner(const frame *frame, int corner) {
  int status = at_points(frame, (vector_work){.operation = VECTOR_CORRELATE,
                                              .input = frame->samples,
                                              .other = frame->wave,
                                              .reals = frame->sums,
                                              .factor = 2});
  return status || corner < frame->corners->count - 1 ? status : divide_by_density(frame);
}

static int step(const backend_call *call, operator_stepper *stepper, void *workspace) {
  density *own = (density *)stepper;
  char *base = workspace;
  frame frame = {.call = call,
                 .corners = &own->corners,
                 .weights = own->weights->data,
                 .modes = base + own->modes_offset,
                 .wave = base + own->wave_offset,
                 .samples = base + own->samples_offset,
                 .sums = base + own->sums_offset};
  int64_t stages = own->corners.schedule.steps, stage = own->position % stages;
  int product = (int)(own->position / stages % PRODUCTS);
  int corner = (int)(own->position / stages / PRODUCTS % own->corners.count);
  void *outputs[PRODUCTS] = {[WAVE] = frame.wave, [COLUMN] = frame.modes, [SHARE] = frame.samples};
  int status = own->position == 0 ? start(&frame) : NUFFT_OK;
  operator_stepper_count(stepper, ++own->position, own->steps);
  if (!status && stage == 0) status = before_product(&frame, corner, product);
  if (!status)
    status = corners_step(call, &own->corners, product == COLUMN,
                          product == COLUMN ? frame.samples : frame.modes, outputs[product],
                          workspace, stage);
  return status || product != SHARE || stage < stages - 1 ? status : after_corner(&frame, corner);
}

int density_start(const backend_call *call, const linop *op, int64_t iterations,
                  const job_array *weights, operator_stepper **stepper) {
  density *own = malloc(sizeof *own);
  if (!own) return error_no_host_memory(call->error);
  *own = (density){.stepper = {.step = step}, .weights = weights};
  *stepper = &own->stepper;
  int status = corners_plan(call, op, &own->corners);
  own->steps = iterations * own->corners.count * PRODUCTS * own->corners.schedule.steps;
  int64_t bytes = linop_value_bytes(op), *total = &own->stepper.workspace_bytes;
  workspace_reserve(total, own->corners.schedule.workspace_bytes);
  own->modes_offset = workspace_reserve(total, op->domain * bytes);
  own->wave_offset = workspace_reserve(total, op->range * bytes);
  own->samples_offset = workspace_reserve(total, op->range * bytes);
  own->sums_offset = workspace_reserve(total, op->range * bytes / 2);
  return status;
}
