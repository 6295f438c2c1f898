#include "core/operators/solver/normal.h"

#include "core/operators/linop/stack.h"
#include "core/operators/solver/product.h"

#include <stdlib.h>

typedef struct normal_action {
  operator_stepper stepper;
  least_squares problem;
  product product;
  const job_array *f, *g;
  int64_t position, peaks_offset;
} normal_action;

static int step(const backend_call *call, operator_stepper *stepper, void *workspace) {
  normal_action *own = (normal_action *)stepper;
  const least_squares *problem = &own->problem;
  void *g = own->g->data;
  vector_work work = {.operation = VECTOR_RESCALE,
                      .single = problem->op->single,
                      .rows = problem->images,
                      .count = problem->op->domain,
                      .input = own->f->data,
                      .output = g,
                      .peaks = (int32_t *)((char *)workspace + own->peaks_offset),
                      .sign = -1};
  int status = own->position == 0 ? stack_find_peaks(call, &work, NULL) : NUFFT_OK;
  if (!status && own->position == 0) status = stack_run(call, &work);
  if (!status)
    status = product_step(call, problem, &own->product, (product_arrays){g, g, workspace},
                          own->position);
  operator_stepper_count(stepper, ++own->position, own->product.steps);
  if (status || !stepper->done) return status;
  work.input = g;
  work.sign = 1;
  work.shift = problem->weights->exponent;
  return stack_run(call, &work);
}

int normal_start(const backend_call *call, const linop *op, const linop_weights *weights,
                 const job *job, operator_stepper **stepper) {
  normal_action *own = malloc(sizeof *own);
  if (!own) return error_no_host_memory(call->error);
  const job_array *f = job_find_array(job, "f");
  *own = (normal_action){.stepper = {.step = step},
                         .problem = {.op = op, .weights = weights, .images = f->shape[0]},
                         .f = f,
                         .g = job_find_array(job, "g")};
  *stepper = &own->stepper;
  int status = product_plan(call, &own->problem, PRODUCT_NORMAL, &own->product);
  int64_t *total = &own->stepper.workspace_bytes;
  workspace_reserve(total, own->product.workspace_bytes);
  own->peaks_offset = workspace_reserve(total, f->shape[0] * (int64_t)sizeof(int32_t));
  return status;
}
