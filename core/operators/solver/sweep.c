#include "core/operators/solver/sweep.h"

#include "core/operators/solver/common.h"

// Some of a sweep's vectors, and where their modes and their values at the points lie.
typedef struct slice {
  int64_t first, count;
  const void *modes_in;
  void *samples, *modes_out;
} slice;

static bool is_embedded(const sweep *sweep) {
  return sweep->kind == SWEEP_NORMAL && sweep->toeplitz;
}

// Of the plan's own transform, which may be of type 1.
static job transform_job(const sweep *sweep, int64_t vectors, bool to_points) {
  nufft_problem problem = sweep->problem;
  problem.vectors = vectors;
  problem.adjoint = to_points != (problem.type == 2);
  job job;
  error_record warning; // the problem has been checked
  nufft_job_make(&job, NUFFT_APPLY, &problem, &warning);
  return job;
}

int sweep_plan(const backend_call *call, sweep *sweep) {
  const nufft_problem *problem = &sweep->problem;
  operator_schedule *inner = &sweep->inner;
  job job = transform_job(sweep, problem->vectors, sweep->kind != SWEEP_ADJOINT);
  int status = is_embedded(sweep)
                   ? toeplitz_schedule(call, sweep->toeplitz, problem->vectors, inner)
                   : transform_schedule(call, sweep->transform, &job, inner);
  if (status) return status;
  if (inner->slice == 0) inner->slice = problem->vectors; // a direct sum takes them all at once
  int64_t slices = divide_up(problem->vectors, inner->slice);
  bool both_ways = sweep->kind == SWEEP_NORMAL && !is_embedded(sweep);
  sweep->steps = inner->steps * (both_ways ? 2 : 1);
  sweep->stages = (int)(sweep->steps / slices);

  int64_t bytes = inner->slice * stage_complex_bytes(problem->single);
  bool has_samples = both_ways || (sweep->kind == SWEEP_ADJOINT && sweep->weights);
  sweep->workspace_bytes = backend_align(inner->workspace_bytes);
  sweep->samples_offset =
      solver_reserve(&sweep->workspace_bytes, has_samples ? bytes * problem->points : 0);
  sweep->images_offset = solver_reserve(&sweep->workspace_bytes,
                                        sweep->coils ? bytes * stage_volume(problem->modes) : 0);
  return NUFFT_OK;
}

static void *row_of(const sweep *sweep, const void *stack, int64_t row, int64_t length) {
  return (char *)stack + row * length * stage_complex_bytes(sweep->problem.single);
}

static slice find_slice(const sweep *sweep, sweep_arrays arrays, int64_t number) {
  const nufft_problem *problem = &sweep->problem;
  int64_t first = number * sweep->inner.slice, left = problem->vectors - first;
  int64_t modes = stage_volume(problem->modes);
  char *workspace = arrays.workspace;
  slice slice = {.first = first,
                 .count = left < sweep->inner.slice ? left : sweep->inner.slice,
                 .modes_in = workspace + sweep->images_offset,
                 .samples = workspace + sweep->samples_offset,
                 .modes_out = workspace + sweep->images_offset};
  if (!sweep->coils && sweep->kind != SWEEP_ADJOINT)
    slice.modes_in = row_of(sweep, arrays.input, first, modes);
  if (!sweep->coils && sweep->kind != SWEEP_FORWARD)
    slice.modes_out = row_of(sweep, arrays.output, first, modes);
  if (sweep->kind == SWEEP_FORWARD)
    slice.samples = row_of(sweep, arrays.output, first, problem->points);
  if (sweep->kind == SWEEP_ADJOINT && !sweep->weights)
    slice.samples = row_of(sweep, arrays.input, first, problem->points);
  return slice;
}

static int apply_maps(const backend_call *call, const sweep *sweep, sweep_arrays arrays,
                      slice slice, bool expanding) {
  int64_t modes = stage_volume(sweep->problem.modes), end = slice.first + slice.count;
  int64_t first_image = slice.first / sweep->coils;
  int64_t images = (end - 1) / sweep->coils + 1 - first_image;
  return solver_run(
      call,
      &(vector_work){
          .operation = expanding ? VECTOR_EXPAND : VECTOR_COLLECT,
          .single = sweep->problem.single,
          .rows = expanding ? slice.count : images,
          .count = modes,
          .input = expanding ? row_of(sweep, arrays.input, first_image, modes) : slice.modes_out,
          .other = arrays.maps,
          .output = expanding ? slice.modes_out : row_of(sweep, arrays.output, first_image, modes),
          .coils = (int32_t)sweep->coils,
          .first = (int32_t)slice.first,
          .end = (int32_t)end});
}

static int apply_weights(const backend_call *call, const sweep *sweep, sweep_arrays arrays,
                         slice slice) {
  int64_t points = sweep->problem.points;
  return solver_run(call,
                    &(vector_work){.operation = VECTOR_SCALE,
                                   .single = sweep->problem.single,
                                   .rows = slice.count,
                                   .count = points,
                                   .input = sweep->kind == SWEEP_NORMAL
                                                ? slice.samples
                                                : row_of(sweep, arrays.input, slice.first, points),
                                   .output = slice.samples,
                                   .reals = (void *)sweep->weights});
}

static int through_points(const backend_call *call, const sweep *sweep, sweep_arrays arrays,
                          slice slice, int stage) {
  int one_way = sweep->stages / (sweep->kind == SWEEP_NORMAL ? 2 : 1);
  bool to_points = sweep->kind != SWEEP_ADJOINT && stage < one_way;
  stage %= one_way;
  if (!to_points && stage == 0 && sweep->weights) {
    int status = apply_weights(call, sweep, arrays, slice);
    if (status) return status;
  }
  job job = transform_job(sweep, slice.count, to_points);
  job_set_data(&job, "c", slice.samples);
  job_set_data(&job, "f", to_points ? slice.modes_in : slice.modes_out);
  return transform_step(call, sweep->transform, &job, &sweep->inner, arrays.workspace, stage);
}

static int through_embedding(const backend_call *call, const sweep *sweep, sweep_arrays arrays,
                             slice slice, int stage) {
  toeplitz_stack stack = {.vectors = slice.count,
                          .sign = sweep->problem.sign,
                          .fft_order = sweep->problem.modeord,
                          .input = slice.modes_in,
                          .output = slice.modes_out};
  return toeplitz_step(call, sweep->toeplitz, &stack, arrays.workspace, stage);
}

int sweep_step(const backend_call *call, const sweep *sweep, sweep_arrays arrays, int64_t step) {
  slice slice = find_slice(sweep, arrays, step / sweep->stages);
  int stage = (int)(step % sweep->stages), status = NUFFT_OK;
  if (sweep->coils && stage == 0 && sweep->kind == SWEEP_NORMAL)
    status = apply_maps(call, sweep, arrays, slice, true);
  if (!status)
    status = (is_embedded(sweep) ? through_embedding : through_points)(call, sweep, arrays, slice,
                                                                       stage);
  if (!status && sweep->coils && stage == sweep->stages - 1)
    status = apply_maps(call, sweep, arrays, slice, false);
  return status;
}
