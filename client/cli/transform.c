// `nufft type1`, `type2`, `type3` and `solve`: from the files' shapes to one plan and one call.
#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/cli/coordinates.h"
#include "client/cli/solve.h"

#include <stdlib.h>

typedef struct transform {
  coordinates points, targets;
  input_file input;
  solve_inputs solve;
  output_file output;
  nufft_problem parameters;
  npy_shape output_shape;
  void *result;
} transform;

// NumPy's last axis varies fastest and the library's first does, so types 1 and 2 hand over their
// axes in reverse. No data moves.
static int library_axis(const nufft_problem *parameters, int axis) {
  return parameters->type == 3 ? axis : parameters->dim - 1 - axis;
}

static bool open_inputs(transform *work, const cli_options *options) {
  if (!coordinates_open(&work->points, &options->points) ||
      (options->command == CLI_TYPE3 && !coordinates_open(&work->targets, &options->targets)) ||
      !input_file_open(&work->input, options->input) || !solve_open(&work->solve, &options->solve))
    return false;
  bool overwrites = input_file_is_at(&work->input, options->output) ||
                    input_file_is_at(&work->solve.weights, options->output) ||
                    input_file_is_at(&work->solve.maps, options->output);
  for (int i = 0; i < 3; i++)
    overwrites |= input_file_is_at(&work->points.files[i], options->output) ||
                  input_file_is_at(&work->targets.files[i], options->output);
  return !overwrites ||
         console_fail("the output %s is also an input, which would be lost", options->output);
}

static bool writes_c(const cli_options *options) {
  return (options->type == 2) != options->adjoint;
}

// Splits the input's shape into the stack and one vector. If that is of modes, it sets them.
static bool split_input(const transform *work, const cli_options *options, npy_shape *stack,
                        npy_shape *modes) {
  const npy_shape *shape = &work->input.array.shape;
  const coordinates *set = writes_c(options) ? &work->targets : &work->points;
  bool reads_modes = writes_c(options) && options->type != 3;
  *stack = *shape;
  stack->rank -= reads_modes ? work->points.dim : set->shape.rank;
  if (!reads_modes)
    return npy_shape_ends_in(shape, &set->shape) ||
           console_fail("%s has shape %s, but must end in the shape of the %s, %s",
                        work->input.path, npy_format_shape(shape).text,
                        writes_c(options) ? "targets" : "points",
                        npy_format_shape(&set->shape).text);
  if (stack->rank < 0)
    return console_fail("%s has shape %s, but %dD points need %d axes of modes", work->input.path,
                        npy_format_shape(shape).text, work->points.dim, work->points.dim);
  modes->rank = work->points.dim;
  memcpy(modes->sizes, shape->sizes + stack->rank, modes->rank * sizeof *modes->sizes);
  return true;
}

static bool find_output_shape(transform *work, const npy_shape *stack, const npy_shape *one) {
  npy_shape *shape = &work->output_shape;
  if (stack->rank + one->rank > NPY_MAX_RANK)
    return console_fail("the output would have %d axes, but the limit is %d",
                        stack->rank + one->rank, NPY_MAX_RANK);
  *shape = *stack;
  for (int axis = 0; axis < one->rank; axis++) shape->sizes[shape->rank++] = one->sizes[axis];
  return npy_shape_count(shape) >= 0 ||
         console_fail("the output's shape %s is too large", npy_format_shape(shape).text);
}

static bool describe(transform *work, const cli_options *options) {
  int type = options->type, dim = work->points.dim;
  if (options->mode_count && options->mode_count != dim)
    return console_fail("the points are %dD, but --modes is %dD", dim, options->mode_count);
  if (type == 3 && work->targets.dim != dim)
    return console_fail("the points are %dD, but the targets are %dD", dim, work->targets.dim);
  npy_shape stack,
      modes = {options->mode_count, {options->modes[0], options->modes[1], options->modes[2]}};
  if (!split_input(work, options, &stack, &modes)) return false;
  int64_t vectors = npy_shape_count(&stack);
  const npy_shape *f_shape = type == 3 ? &work->targets.shape : &modes;
  if (!solve_check(&work->solve, &work->points.shape, &modes, &work->input, &stack) ||
      !find_output_shape(work, &stack, writes_c(options) ? &work->points.shape : f_shape))
    return false;

  nufft_problem *parameters = &work->parameters;
  *parameters = (nufft_problem){.type = type,
                                .dim = dim,
                                .single = options->single,
                                .tol = options->tol,
                                .points = npy_shape_count(&work->points.shape),
                                .targets = type == 3 ? npy_shape_count(&work->targets.shape) : 0,
                                .vectors = vectors ? vectors : 1, // an empty stack is not run
                                .sign = options->sign,
                                .modeord = options->fft_order};
  for (int axis = 0; axis < modes.rank; axis++)
    parameters->modes[library_axis(parameters, axis)] = modes.sizes[axis];
  // The library's limits, checked before anything large is read or allocated.
  job job;
  error_record error;
  return !is_error(nufft_job_make(&job, NUFFT_RUN, parameters, &error)) ||
         console_fail("%s", error.message);
}

// `plan` is a nufft_plan or a nufftf_plan.
static bool apply(transform *work, const cli_options *options, void *plan, const void *values) {
  void *c = writes_c(options) ? work->result : (void *)values;
  void *f = writes_c(options) ? (void *)values : work->result;
  if (options->command == CLI_SOLVE)
    return solve_run(&work->solve, &options->solve, &work->parameters, plan, c, f);
  return console_check(
      options->single ? (options->adjoint ? nufftf_execute_adjoint : nufftf_execute)(plan, c, f)
                      : (options->adjoint ? nufft_execute_adjoint : nufft_execute)(plan, c, f));
}

// The plan copies the options, so the progress label is changed in place between the calls.
static bool compute(transform *work, const cli_options *options, const void *values,
                    nufft_opts *opts) {
  const nufft_problem *p = &work->parameters;
  const void *x[3] = {0};
  for (int axis = 0; axis < p->dim; axis++) x[library_axis(p, axis)] = work->points.axes[axis];
  const void *const *s = work->targets.axes;
  char label[16] = "sorting points";
  opts->progress_context = label;
  opts->modeord = p->modeord;

  nufft_plan plan = NULL;
  nufftf_plan single = NULL;
  int vectors = (int)p->vectors;
  int status =
      p->single ? nufftf_makeplan(p->type, p->dim, p->modes, p->sign, vectors, (float)p->tol,
                                  &single, opts)
                : nufft_makeplan(p->type, p->dim, p->modes, p->sign, vectors, p->tol, &plan, opts);
  if (!console_check(status)) return false;
  status = p->single
               ? nufftf_setpts(single, p->points, x[0], x[1], x[2], p->targets, s[0], s[1], s[2])
               : nufft_setpts(plan, p->points, x[0], x[1], x[2], p->targets, s[0], s[1], s[2]);
  snprintf(label, sizeof label, options->command == CLI_SOLVE ? "solving" : "transforming");
  bool done =
      console_check(status) && apply(work, options, p->single ? (void *)single : plan, values);
  if (status == NUFFT_ERROR_POINT && library_axis(p, 0) != 0)
    console_say("that message names the axes in reverse: its x is your last coordinate");
  nufftf_destroy(single);
  nufft_destroy(plan);
  return done;
}

static bool run(transform *work, const cli_options *options, nufft_opts *opts) {
  if (!open_inputs(work, options) || !describe(work, options) ||
      !output_file_open(&work->output, options->output))
    return false;
  nufft_type element = options->single ? NUFFT_COMPLEX64 : NUFFT_COMPLEX128;
  int64_t count = npy_shape_count(&work->output_shape);
  work->result = files_allocate(count, element, options->output);
  if (!work->result || !coordinates_load(&work->points, options->scale, options->single) ||
      !coordinates_load(&work->targets, 1, options->single))
    return false;
  const void *values = input_file_dense(&work->input, &work->input.array, 1, element);
  return values && (count == 0 || compute(work, options, values, opts)) &&
         output_file_commit(&work->output, &work->output_shape, element, work->result);
}

bool command_transform(const cli_options *options, nufft_opts *opts) {
  transform work = {0};
  bool done = run(&work, options, opts);
  free(work.result);
  output_file_close(&work.output);
  solve_close(&work.solve);
  input_file_close(&work.input);
  coordinates_close(&work.targets);
  coordinates_close(&work.points);
  return done;
}
