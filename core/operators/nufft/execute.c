// Runs a bound transform. A stack goes through the workspace in slices, one stage a step.
#include "core/base/integers.h"
#include "core/engine/context.h"
#include "core/operators/linop/stack.h"
#include "core/operators/nufft/linop.h"
#include "core/operators/nufft/transform.h"

// The workspace holds a slice's grids, then the FFT's modes unless they are the caller's (type 3's
// inner grids, or those of packed reals), then a widened plan's values, then the marks of
// scaling.h, then the stages' scratch.
typedef struct workspace_map {
  int64_t inner, values, marks, scratch;
} workspace_map;

static workspace_map map_workspace(const transform *transform, int64_t slice) {
  const planned *plan = &transform->choice.best;
  const spectrum_shape *shape = &plan->spectrum;
  int64_t bytes = slice * stage_complex_bytes(shape->single);
  bool own_modes = transform->inner || transform->half_spectrum;
  int64_t values = plan->widened ? larger(plan->inner.shape.count, plan->outer.shape.count) : 0;
  workspace_map map = {0};
  workspace_reserve(&map.scratch, bytes * stage_volume(shape->cells));
  map.inner = workspace_reserve(&map.scratch, own_modes ? bytes * stage_volume(shape->modes) : 0);
  map.values = workspace_reserve(&map.scratch, bytes * values);
  map.marks = workspace_reserve(&map.scratch, slice * SCALING_MAX_PARTS);
  return map;
}

static int64_t points_scratch(const nufft_stages *stages, const transform *transform,
                              int64_t slice) {
  if (transform->ragged) return ragged_scratch(stages, transform->ragged, slice);
  return larger(stages->points_scratch(transform->outer, slice),
                transform->inner ? stages->points_scratch(transform->inner, slice) : 0);
}

static int stage_count(const transform *transform) { return transform->inner ? 3 : 2; }

// Inwards, the stages are: outer points, FFT, inner points. Type 1 and the adjoints of types 2
// and 3 run inwards.
static bool runs_inwards(const nufft_problem *problem) {
  return (problem->type == 1) != problem->adjoint;
}

int transform_prepare(const backend_call *call, const transform *transform,
                      const nufft_problem *problem) {
  const nufft_stages *stages = call->engine->backend->nufft;
  if (!stages->points_prepare) return NUFFT_OK;
  bool inwards = runs_inwards(problem);
  if (transform->ragged) return ragged_prepare(call, transform->ragged, !inwards);
  int status =
      transform->outer ? stages->points_prepare(call, transform->outer, !inwards) : NUFFT_OK;
  return status || !transform->inner ? status
                                     : stages->points_prepare(call, transform->inner, inwards);
}

int transform_slice(const backend_call *call, const cache_entry *plan, int64_t vectors,
                    int64_t bytes_each, int stages, operator_schedule *schedule,
                    int64_t *scratch_bytes) {
  const nufft_stages *table = call->engine->backend->nufft;
  // A quarter of the free memory leaves room for the FFT's scratch, and for other jobs.
  int64_t room = smaller(context_free_bytes(call->engine) / 4 / bytes_each,
                         table->slice_vectors(call->device, bytes_each));
  int64_t slices = divide_up(vectors, larger(1, room));
  int64_t slice = divide_up(vectors, slices), last = vectors - (slices - 1) * slice;
  *schedule = (operator_schedule){.steps = slices * stages, .slice = slice};
  int64_t full_bytes = 0, last_bytes = 0;
  int status = plan ? table->spectrum_prepare(call, plan->value, slice, &full_bytes) : NUFFT_OK;
  if (!status && plan && last != slice)
    status = table->spectrum_prepare(call, plan->value, last, &last_bytes);
  *scratch_bytes = larger(full_bytes, last_bytes);
  return status;
}

int transform_schedule(const backend_call *call, const void *state, const job *job,
                       operator_schedule *schedule) {
  const transform *transform = state;
  *schedule = (operator_schedule){.steps = 1};
  nufft_problem problem = nufft_job_problem(job);
  int64_t vectors = problem.vectors;
  if (transform->ragged && vectors != transform->ragged->sets)
    return error_past_limit(call->error, NUFFT_ERROR_SIZE, "vectors", transform->ragged->sets,
                            "is %lld, but the points are in %lld sets", (long long)vectors,
                            (long long)transform->ragged->sets);
  if (transform->direct_sum.memory) {
    *schedule = direct_sum_schedule(call, &transform->direct_sum, &problem);
    return NUFFT_OK;
  }
  if (!transform_has_grid(transform)) return NUFFT_OK;
  int status = transform_prepare(call, transform, &problem);
  if (status) return status;

  const nufft_stages *stages = call->engine->backend->nufft;
  int64_t each = map_workspace(transform, 1).marks + points_scratch(stages, transform, 1);
  int64_t scratch = 0;
  status = transform_slice(call, transform->plan, vectors, each, stage_count(transform), schedule,
                           &scratch);
  scratch = larger(scratch, points_scratch(stages, transform, schedule->slice));
  schedule->workspace_bytes =
      map_workspace(transform, schedule->slice).scratch + backend_align(scratch);
  return status;
}

static void *vector_of(const job_array *array, int64_t vector) {
  return (char *)array->data + array->bytes / array->shape[0] * vector;
}

// The search of one slice's input, whose marks are at `marks`.
static scale_search plan_search(const transform *transform, const nufft_problem *problem,
                                const job_array *input, int64_t first, int64_t vectors,
                                void *marks) {
  bool reads_points = runs_inwards(problem);
  scale_search search = {.single = problem->single,
                         .reals_each = problem->real && reads_points ? 1 : 2,
                         .vectors = vectors};
  search.length = input->bytes / element_bytes(input->element) / problem->vectors;
  search.parts = scaling_parts(search.length);
  search.scales = (value_scales){marks, scaling_words(search.parts)};
  if (reads_points && transform->ragged)
    search.offsets = (const int64_t *)transform->ragged->resident_offsets + first;
  search.values = search.offsets ? input->data : vector_of(input, first);
  return search;
}

// Spreads or interpolates `count` values of each vector, by way of a copy in double precision.
static int run_widened(const backend_call *call, const void *points, bool spreading, int64_t count,
                       void *copy, stage_arguments arguments) {
  const nufft_stages *stages = call->engine->backend->nufft;
  vector_work work = {.operation = VECTOR_CONVERT,
                      .single = spreading,
                      .rows = arguments.vectors,
                      .count = count,
                      .input = spreading ? arguments.values : copy,
                      .output = spreading ? copy : arguments.values};
  arguments.values = copy;
  int status = spreading ? stack_run(call, &work) : stages->interpolate(call, points, &arguments);
  if (status) return status;
  return spreading ? stages->spread(call, points, &arguments) : stack_run(call, &work);
}

// The FFT stage for real data, by way of the packed grid's modes.
static int run_half_spectrum(const backend_call *call, const transform *transform, bool analysing,
                             void *packed, const stage_arguments *arguments) {
  const nufft_stages *stages = call->engine->backend->nufft;
  stage_arguments fft = *arguments;
  fft.values = packed;
  fft.fft_order = true;
  fft.scales = (value_scales){0};
  int status = analysing ? stages->analyse(call, transform->plan->value, &fft) : NUFFT_OK;
  if (!status)
    status = half_spectrum_run(call, transform->half_spectrum, analysing, packed, arguments);
  return status || analysing ? status : stages->synthesise(call, transform->plan->value, &fft);
}

int transform_step(const backend_call *call, const void *state, const job *job,
                   const operator_schedule *schedule, void *workspace, int64_t step) {
  const transform *transform = state;
  const backend *backend = call->engine->backend;
  const job_array *input = job_input(job), *output = job_output(job);
  nufft_problem problem = nufft_job_problem(job);
  if (transform->direct_sum.memory)
    return direct_sum_step(call, &transform->direct_sum, &problem, schedule, step, input, output);
  if (!transform_has_grid(transform))
    return output->bytes ? backend->clear(call, output->data, output->bytes) : NUFFT_OK;

  int count = stage_count(transform), position = (int)(step % count);
  int64_t first = step / count * schedule->slice, left = problem.vectors - first;
  workspace_map map = map_workspace(transform, schedule->slice);
  void *inner_grid = (char *)workspace + map.inner;
  stage_arguments arguments = {.vectors = left < schedule->slice ? left : schedule->slice,
                               .sign = problem.adjoint ? -problem.sign : problem.sign,
                               .fft_order = problem.modeord || transform->inner,
                               .grid = workspace,
                               .scratch = (char *)workspace + map.scratch};

  bool inwards = runs_inwards(&problem);
  int stage = inwards ? position : count - 1 - position;
  const job_array *end = position == 0 ? input : output;
  const nufft_stages *stages = backend->nufft;

  // The first stage scales the values, and the last undoes that. Widening leaves range enough.
  scale_search search = plan_search(transform, &problem, input, first, arguments.vectors,
                                    (char *)workspace + map.marks);
  bool scaled = !transform->choice.best.widened;
  if (scaled && (position == 0 || position == count - 1)) arguments.scales = search.scales;
  if (scaled && position == 0) {
    bool apart = stage == 1 ? problem.real || problem.spread_only : transform->ragged != NULL;
    int status = apart ? stages->search_scales(call, &search) : NUFFT_OK;
    if (status) return status;
    if (!apart) arguments.search = &search;
  }

  if (stage == 0 && transform->ragged) {
    arguments.values = end->data;
    return ragged_run(call, transform->ragged, first, inwards, &arguments);
  }
  arguments.values = vector_of(end, first);
  if (stage == 1 && problem.spread_only)
    return stages->periods(call, &transform->choice.best.spectrum, inwards, &arguments);
  if (stage == 1 && problem.real)
    return run_half_spectrum(call, transform, inwards, inner_grid, &arguments);
  if (stage == 1) {
    if (transform->inner) arguments.values = inner_grid;
    return (inwards ? stages->analyse : stages->synthesise)(call, transform->plan->value,
                                                            &arguments);
  }
  if (stage == 2) arguments.grid = inner_grid;
  const void *points = stage == 0 ? transform->outer : transform->inner;
  if (transform->choice.best.widened)
    return run_widened(call, points, position == 0, end->shape[1], (char *)workspace + map.values,
                       arguments);
  return (position == 0 ? stages->spread : stages->interpolate)(call, points, &arguments);
}

const operator_row nufft_operator_row = {.bind = transform_bind,
                                         .unbind = transform_unbind,
                                         .schedule = transform_schedule,
                                         .step = transform_step,
                                         .linop = transform_linop,
                                         .report = transform_report};
