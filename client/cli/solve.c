#include "client/cli/solve.h"

#include "client/cli/console.h"

#include <stdlib.h>

bool solve_open(solve_inputs *inputs, const solve_options *options) {
  if (options->maps_path && !input_file_open(&inputs->maps, options->maps_path)) return false;
  if (!options->weights_path) return true;
  if (!input_file_open(&inputs->weights, options->weights_path)) return false;
  return inputs->weights.array.kind != 'c' ||
         console_fail("%s is complex, but weights must be real", options->weights_path);
}

static bool check_shape(const input_file *file, const npy_shape *wanted, const char *reason) {
  const npy_shape *shape = &file->array.shape;
  return (shape->rank == wanted->rank && npy_shape_ends_in(shape, wanted)) ||
         console_fail("%s has shape %s, but must have %s, %s", file->path,
                      npy_format_shape(shape).text, reason, npy_format_shape(wanted).text);
}

bool solve_check(const solve_inputs *inputs, const npy_shape *points, const npy_shape *modes,
                 const input_file *input, npy_shape *stack) {
  if (inputs->weights.path && !check_shape(&inputs->weights, points, "the shape of the points"))
    return false;
  if (!inputs->maps.path) return true;
  if (stack->rank == 0 || stack->sizes[stack->rank - 1] == 0)
    return console_fail("%s has shape %s, but with --maps it needs coils on an axis before the "
                        "points'",
                        input->path, npy_format_shape(&input->array.shape).text);
  npy_shape wanted = {1 + modes->rank, {stack->sizes[--stack->rank]}};
  memcpy(wanted.sizes + 1, modes->sizes, modes->rank * sizeof *modes->sizes);
  return check_shape(&inputs->maps, &wanted, "the data's coils and then the modes");
}

static bool find_weights(solve_inputs *inputs, const solve_options *options, const nufft_problem *p,
                         void *plan, const void **weights) {
  nufft_type element = p->single ? NUFFT_FLOAT32 : NUFFT_FLOAT64;
  if (options->weights_path) {
    *weights = input_file_dense(&inputs->weights, &inputs->weights.array, 1, element);
    return *weights != NULL;
  }
  if (!options->density) return true;
  *weights = inputs->density = files_allocate(p->points, element, "the weights");
  return *weights &&
         console_check(
             p->single ? nufftf_density_weights(plan, NUFFT_DENSITY_ITERATIONS, inputs->density)
                       : nufft_density_weights(plan, NUFFT_DENSITY_ITERATIONS, inputs->density));
}

bool solve_run(solve_inputs *inputs, const solve_options *options, const nufft_problem *p,
               void *plan, const void *c, void *f) {
  nufft_solve_opts opts;
  nufft_default_solve_opts(&opts);
  if (options->iterations) opts.iterations = (int)options->iterations;
  opts.tikhonov = options->tikhonov;
  opts.rtol = options->rtol;
  if (options->maps_path) {
    opts.coils = (int)inputs->maps.array.shape.sizes[0];
    opts.maps = input_file_dense(&inputs->maps, &inputs->maps.array, 1,
                                 p->single ? NUFFT_COMPLEX64 : NUFFT_COMPLEX128);
    if (!opts.maps) return false;
  }
  if (!find_weights(inputs, options, p, plan, &opts.weights)) return false;
  nufft_solve_report report = {.size = sizeof report};
  int status = p->single ? nufftf_solve(plan, c, f, &opts, &report)
                         : nufft_solve(plan, c, f, &opts, &report);
  if (is_error(status)) return console_check(status);
  if (report.converged)
    console_say("converged: after %d iteration%s the residual is %.3g", report.iterations,
                report.iterations == 1 ? "" : "s", report.residual);
  else
    console_say("warning: %s", nufft_last_error());
  return true;
}

void solve_close(solve_inputs *inputs) {
  free(inputs->density);
  input_file_close(&inputs->maps);
  input_file_close(&inputs->weights);
}
