#include "core/operators/solver/toeplitz.h"

#include "core/operators/solver/common.h"
#include "core/operators/solver/corners.h"

// The product with the kernel costs about half as much as each of the two FFTs. A back end that
// fuses the three spares most of their largest passes.
static const double cost_in_ffts = 2.5, fused_cost_in_ffts = 1.3;

// A state keeps its kernel, which should not dwarf its points.
static const double most_cells_per_point = 32;

// Filling takes two grids, and the FFT's scratch and the kernel about one more. They must fit in a
// quarter of the memory.
static const double grids_of_room = 12;

static int64_t grid_bytes(const spectrum_shape *shape, int64_t vectors) {
  return backend_align(vectors * stage_volume(shape->cells) * stage_complex_bytes(shape->single));
}

static int64_t kernel_bytes(const spectrum_shape *shape) {
  return stage_volume(shape->cells) * stage_complex_bytes(shape->single) / 2;
}

// False if there is no room for it.
static bool find_shape(const nufft_core_engine *engine, const planned *plan,
                       spectrum_shape *shape) {
  const int *least = engine->backend->nufft->least_cells[plan->spectrum.dim - 1];
  double volume = 1;
  *shape = plan->spectrum;
  for (int axis = 0; axis < shape->dim; axis++) {
    double cells = planner_axis_cells(fmax(2 * (double)shape->modes[axis], least[axis]));
    if (cells > PLANNER_MAX_AXIS_CELLS) return false;
    shape->cells[axis] = (int64_t)cells;
    volume *= cells;
  }
  return volume <= most_cells_per_point * (double)plan->outer.shape.count &&
         grids_of_room * volume * (double)stage_complex_bytes(shape->single) <=
             (double)engine->memory_limit;
}

static bool is_fused(const nufft_core_engine *engine, const spectrum_shape *shape) {
  const nufft_stages *stages = engine->backend->nufft;
  return stages->convolves && stages->convolves(engine->device, shape);
}

static bool is_faster(const nufft_core_engine *engine, const planned *plan,
                      const spectrum_shape *shape) {
  const nufft_stages *stages = engine->backend->nufft;
  points_shape spreading = plan->outer.shape;
  spreading.interpolating = false;
  double adjoint_seconds =
      stages->points_cost(engine->device, &spreading) +
      stages->spectrum_cost(engine->device, &plan->spectrum, spreading.vectors);
  double ffts = is_fused(engine, shape) ? fused_cost_in_ffts : cost_in_ffts;
  return ffts * stages->spectrum_cost(engine->device, shape, spreading.vectors) <
         plan->seconds + adjoint_seconds;
}

static bool choose(const nufft_core_engine *engine, const transform *transform,
                   spectrum_shape *shape) {
  const planned *plan = &transform->choice.best;
  return transform->plan && find_shape(engine, plan, shape) && is_faster(engine, plan, shape);
}

int64_t toeplitz_kernel_bytes(const nufft_core_engine *engine, const transform *transform) {
  spectrum_shape shape;
  return choose(engine, transform, &shape) ? kernel_bytes(&shape) : 0;
}

int toeplitz_create(const backend_call *call, const transform *transform, toeplitz *embedding) {
  spectrum_shape *shape = &embedding->shape;
  if (!choose(call->engine, transform, shape)) return NUFFT_OK;
  int status = transform_acquire_plain(call, shape, &embedding->plan);
  return status ? status : call->allocate(call, kernel_bytes(shape), &embedding->kernel);
}

void toeplitz_destroy(const backend_call *call, const toeplitz *embedding) {
  if (embedding->kernel) call->release(call, embedding->kernel, kernel_bytes(&embedding->shape));
  if (embedding->plan) cache_release(call->engine->cache, call, embedding->plan);
}

static int synthesise(const backend_call *call, const toeplitz *embedding,
                      const stage_arguments *arguments) {
  return call->engine->backend->nufft->synthesise(call, embedding->plan->value, arguments);
}

// ---- Filling ----

int toeplitz_fill_bytes(const backend_call *call, const toeplitz *embedding, int64_t *bytes) {
  int64_t scratch_bytes = 0;
  int status = call->engine->backend->nufft->spectrum_prepare(call, embedding->plan->value, 1,
                                                              &scratch_bytes);
  *bytes = 2 * grid_bytes(&embedding->shape, 1) + backend_align(scratch_bytes);
  return status;
}

// The column's transform over the impulse's is its orthant's share of the kernel, and the opposite
// orthant adds the conjugate.
int toeplitz_add_column(const backend_call *call, const toeplitz *embedding, int corner,
                        void *impulse, void *column, void *workspace) {
  const spectrum_shape *shape = &embedding->shape;
  int64_t cells = stage_volume(shape->cells);
  char *grids = workspace;
  int status = corners_share(call, shape, corner, false, column);
  for (int i = 0; i < 2 && !status; i++)
    status = synthesise(call, embedding,
                        &(stage_arguments){.vectors = 1,
                                           .sign = 1,
                                           .grid = grids + i * grid_bytes(shape, 1),
                                           .values = i ? impulse : column,
                                           .scratch = grids + 2 * grid_bytes(shape, 1)});
  if (!status && corner == 0)
    status = call->engine->backend->clear(call, embedding->kernel, kernel_bytes(shape));
  return status ? status
                : solver_run(call, &(vector_work){.operation = VECTOR_CORRELATE,
                                                  .single = shape->single,
                                                  .rows = 1,
                                                  .count = cells,
                                                  .input = grids,
                                                  .other = grids + grid_bytes(shape, 1),
                                                  .reals = embedding->kernel,
                                                  .factor = 2 / (double)cells});
}

// ---- Applying ----

int toeplitz_schedule(const backend_call *call, const toeplitz *embedding, int64_t vectors,
                      operator_schedule *schedule) {
  const spectrum_shape *shape = &embedding->shape;
  int64_t scratch_bytes = 0;
  int status = transform_slice(call, embedding->plan, vectors, grid_bytes(shape, 1),
                               is_fused(call->engine, shape) ? 1 : 2, schedule, &scratch_bytes);
  schedule->workspace_bytes = grid_bytes(shape, schedule->slice) + scratch_bytes;
  return status;
}

int toeplitz_step(const backend_call *call, const toeplitz *embedding, const toeplitz_stack *stack,
                  void *workspace, int step) {
  const spectrum_shape *shape = &embedding->shape;
  // The other sign mirrors the kernel, and so does exchanging the two FFTs' signs.
  int sign = stack->sign == embedding->sign ? 1 : -1;
  stage_arguments arguments = {.vectors = stack->vectors,
                               .sign = step == 0 ? sign : -sign,
                               .fft_order = stack->fft_order,
                               .grid = workspace,
                               .values = step == 0 ? (void *)stack->input : stack->output,
                               .scratch = (char *)workspace + grid_bytes(shape, stack->vectors)};
  if (is_fused(call->engine, shape)) {
    arguments.values = stack->output;
    return call->engine->backend->nufft->convolve(call, embedding->plan->value, stack->input,
                                                  embedding->kernel, &arguments);
  }
  if (step == 0) return synthesise(call, embedding, &arguments);
  int status = solver_run(call, &(vector_work){.operation = VECTOR_SCALE,
                                               .single = shape->single,
                                               .rows = stack->vectors,
                                               .count = stage_volume(shape->cells),
                                               .input = workspace,
                                               .output = workspace,
                                               .reals = embedding->kernel});
  return status ? status
                : call->engine->backend->nufft->analyse(call, embedding->plan->value, &arguments);
}
