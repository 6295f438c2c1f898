#include "core/operators/solver/product.h"

#include "core/base/integers.h"
#include "core/operators/linop/exponent.h"
#include "core/operators/linop/stack.h"

// Some of the linop's vectors, and where they lie in its domain and in its range.
typedef struct slice {
  int64_t first, count;
  const void *input;
  void *samples, *output, *workspace;
} slice;

int product_plan(const backend_call *call, const least_squares *problem, product_kind kind,
                 product *product) {
  const linop *op = problem->op;
  const linop_normal *normal = kind == PRODUCT_NORMAL ? problem->weights->normal : NULL;
  *product = (struct product){.kind = kind, .normal = normal};
  operator_schedule *inner = &product->inner;
  int64_t vectors = least_squares_vectors(problem);
  int status = normal ? normal->schedule(call, normal, vectors, inner)
                      : op->methods->schedule(call, op, kind == PRODUCT_RIGHT_SIDE, vectors, inner);
  if (status) return status;
  product->slice_steps = inner->steps * (normal || kind == PRODUCT_RIGHT_SIDE ? 1 : 2);
  product->steps = product->slice_steps * divide_up(vectors, inner->slice);

  int64_t bytes = inner->slice * linop_value_bytes(op), *total = &product->workspace_bytes;
  workspace_reserve(total, inner->workspace_bytes);
  product->samples_offset = workspace_reserve(total, normal ? 0 : bytes * op->range);
  product->images_offset = workspace_reserve(total, problem->coils ? bytes * op->domain : 0);
  return NUFFT_OK;
}

static void *row_of(const linop *op, const void *stack, int64_t row, int64_t length) {
  return stack ? (char *)stack + row * length * linop_value_bytes(op) : NULL;
}

static slice find_slice(const least_squares *problem, const product *product, product_arrays arrays,
                        int64_t number) {
  const linop *op = problem->op;
  int64_t first = number * product->inner.slice;
  char *workspace = arrays.workspace, *coil_images = workspace + product->images_offset;
  return (slice){
      .first = first,
      .count = smaller(product->inner.slice, least_squares_vectors(problem) - first),
      .input = problem->coils ? coil_images : row_of(op, arrays.input, first, op->domain),
      .samples = workspace + product->samples_offset,
      .output = problem->coils ? coil_images : row_of(op, arrays.output, first, op->domain),
      .workspace = workspace};
}

static vector_work work_on(const least_squares *problem, slice slice, vector_operation operation) {
  return (vector_work){.operation = operation,
                       .single = problem->op->single,
                       .rows = slice.count,
                       .coils = (int32_t)problem->coils,
                       .first = (int32_t)slice.first,
                       .end = (int32_t)(slice.first + slice.count)};
}

static int apply_maps(const backend_call *call, const least_squares *problem, product_arrays arrays,
                      slice slice, bool adjoint) {
  const linop *op = problem->op;
  int64_t first_image = slice.first / problem->coils;
  vector_work work = work_on(problem, slice, adjoint ? VECTOR_SUM_COILS : VECTOR_EXPAND_COILS);
  if (adjoint) work.rows = (work.end - 1) / problem->coils + 1 - first_image;
  work.count = op->domain;
  work.input = adjoint ? slice.output : row_of(op, arrays.input, first_image, op->domain);
  work.output = adjoint ? row_of(op, arrays.output, first_image, op->domain) : slice.output;
  work.other = problem->maps;
  work.factor = exponent_power(-problem->maps_exponent);
  return stack_run(call, &work);
}

// Leaves in the samples what the adjoint takes.
static int apply_weights(const backend_call *call, const least_squares *problem, product_kind kind,
                         slice slice) {
  const linop *op = problem->op;
  if (kind == PRODUCT_NORMAL)
    return weights_multiply(call, op, problem->weights, slice.count, slice.samples);
  vector_work work = work_on(problem, slice, VECTOR_RESCALE);
  work.count = op->range;
  work.reals = problem->weights->values;
  work.input = row_of(op, problem->data, slice.first, op->range);
  work.peaks = problem->peaks;
  work.sign = -1;
  work.other = kind == PRODUCT_RESIDUAL ? slice.samples : NULL;
  work.other_shift = -problem->weights->exponent - problem->damping_exponent;
  work.output = slice.samples;
  return stack_run(call, &work);
}

static int apply_linop(const backend_call *call, const least_squares *problem,
                       const product *product, slice slice, int64_t step) {
  const linop *op = problem->op;
  linop_slice arrays = {slice.count, slice.input, slice.output, slice.workspace};
  if (product->normal) return product->normal->step(call, product->normal, op, arrays, step);
  int64_t forward_steps = product->slice_steps - product->inner.steps;
  if (step < forward_steps) {
    arrays.output = slice.samples;
    return op->methods->forward(call, op, &product->inner, arrays, step);
  }
  arrays.input = slice.samples;
  int status =
      step == forward_steps ? apply_weights(call, problem, product->kind, slice) : NUFFT_OK;
  return status ? status
                : op->methods->adjoint(call, op, &product->inner, arrays, step - forward_steps);
}

int product_step(const backend_call *call, const least_squares *problem, const product *product,
                 product_arrays arrays, int64_t step) {
  slice slice = find_slice(problem, product, arrays, step / product->slice_steps);
  step %= product->slice_steps;
  int status = NUFFT_OK;
  if (problem->coils && step == 0 && product->kind != PRODUCT_RIGHT_SIDE)
    status = apply_maps(call, problem, arrays, slice, false);
  if (!status) status = apply_linop(call, problem, product, slice, step);
  if (!status && problem->coils && step == product->slice_steps - 1)
    status = apply_maps(call, problem, arrays, slice, true);
  return status;
}
