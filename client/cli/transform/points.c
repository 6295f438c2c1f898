// The NUFFT's commands. Their points may have any shape, where the job has one axis. Their first
// coordinate goes with the first axis of the modes, and the job's with the last, so types 1 and 2
// hand over their coordinates in reverse.
#include "client/cli/io/console.h"
#include "client/cli/io/files.h"
#include "client/cli/transform/job.h"
#include "core/operators/nufft/job.h"
#include "core/operators/solver/job.h"

#include <float.h>
#include <math.h>

static const char *const names[] = {"x", "y", "z", "s", "t", "u"}; // of options and arrays alike
static const double default_tol = 1e-6;

static bool is(const command_line *line, const char *name) {
  return !strcmp(line->command->name, name);
}

// True if the input is f: on the modes, or on the targets.
static bool reads_f(const command_line *line) {
  return is(line, "normal") || is(line, "type2") == !line_text(line, "adjoint");
}

bool points_check(const command_line *line) {
  if (!line_text(line, "x") && !line_require(line, "points")) return false;
  if (is(line, "type3")) return line_text(line, "s") || line_require(line, "targets");
  if (!reads_f(line)) return line_require(line, "modes");
  // A half spectrum does not show whether its last axis is odd.
  return !line_text(line, "modes") || line_text(line, "real") ||
         console_fail("--modes does not apply to %s",
                      is(line, "type1") ? "type1 --adjoint" : "type2 without --adjoint or --real");
}

// Makes one axis of the input's last ones, which must be those of `set`.
static bool flatten(cli_input *input, const cli_input *set, const char *must, bool stacked) {
  const npy_shape *shape = &input->view.shape, *end = &set->view.shape;
  if (!npy_shape_ends_in(shape, end) || (!stacked && shape->rank != end->rank))
    return console_fail("%s has shape %s, but must %s, %s", input->path,
                        npy_format_shape(shape).text, must, npy_format_shape(end).text);
  input->shape.rank -= end->rank;
  if (input->shape.rank == NPY_MAX_RANK) return console_fail("%s has too many axes", input->path);
  input->shape.sizes[input->shape.rank++] = npy_shape_count(end);
  return true;
}

// Adds an input for each axis, and returns their number, or 0.
static int open_set(cli_job *job, const char *option, const char *const *axes) {
  cli_input *set = &job->inputs[job->input_count];
  const char *path = line_text(job->line, option);
  npy_array file;
  if (path && !input_open(path, &file)) return 0;
  bool has_columns = path && file.shape.rank > 1;
  int64_t dim = has_columns ? file.shape.sizes[file.shape.rank - 1] : path != NULL;
  if (path && (dim < 1 || dim > 3))
    return console_fail("%s has shape %s, but its last axis must hold 1, 2 or 3 coordinates; move "
                        "that axis to the end, or name a file for each axis",
                        path, npy_format_shape(&file.shape).text);
  while (!path && dim < 3 && line_text(job->line, axes[dim])) dim++;
  for (int axis = 0; axis < dim; axis++) {
    const char *name = axes[is(job->line, "type3") ? axis : dim - 1 - axis];
    npy_array view = has_columns ? npy_column(&file, axis) : file;
    cli_input *input = path ? cli_job_add(job, name, path, &view)
                            : cli_job_open(job, name, line_text(job->line, axes[axis]));
    if (!input || !flatten(input, set, "have that of the first axis's file", false)) return 0;
    input->column = has_columns ? axis : -1;
    input->deferred = axes == names && line_text(job->line, "scale");
  }
  return (int)dim;
}

static bool open_weights(cli_job *job, const cli_input *points) {
  const char *path = line_text(job->line, "weights");
  cli_input *input = path ? cli_job_open(job, "weights", path) : NULL;
  if (line_text(job->line, "density")) {
    input = cli_job_add(job, "weights", "--density", &points->view);
    input->deferred = true;
  }
  return input ? flatten(input, points, "have the shape of the points", false) : !path;
}

bool points_prepare(cli_job *job) {
  const command_line *line = job->line;
  bool from_f = reads_f(line), is_type3 = is(line, "type3");
  cli_job_set(job, line_value(line, "tol", nufft_real("tol", default_tol)));
  const cli_input *points = &job->inputs[job->input_count];
  int dim = open_set(job, "points", names);
  const cli_input *targets = points + dim;
  int other_dim = dim && is_type3 ? open_set(job, "targets", names + 3)
                                  : line_value(line, "modes", nufft_sizes(NULL, dim, NULL)).count;
  if (!dim || !other_dim || !open_weights(job, points)) return false;
  if (other_dim != dim)
    return console_fail("the points are %dD, but %s %dD", dim,
                        is_type3 ? "the targets are" : "--modes is", other_dim);
  if (is_type3 || is(line, "density") || (from_f && !is(line, "normal"))) {
    job->tail = (is_type3 && !from_f ? targets : points)->view.shape;
    job->tail_axes = 1;
  }
  if (!line->operand) return true;
  cli_input *input = cli_job_open(job, from_f ? "f" : "c", line->operand);
  if (!input || (from_f && !is_type3)) return input;
  return from_f ? flatten(input, targets, "end in the shape of the targets", true)
                : flatten(input, points, "end in the shape of the points", true);
}

// Returns the most by which *x differs from the exact product.
static double multiply_closely(long double value, long double scale, bool periodic, double *x) {
  long double product = scale * value;
  *x = (double)product;
  if ((float)scale == scale && *x == product) return 0; // a short factor, such as 1000
  // The scale, the product and the turns take eight roundings between them.
  long double doubt = 4 * LDBL_EPSILON * fabsl(product);
  if (periodic) product -= 2 * M_PIl * rint(*x / (2 * M_PI));
  *x = (double)product;
  return (double)(doubt + fabsl(*x - product));
}

// Supplies --scale times an axis of the points. Few products are exact in float64, so one is
// refused if it may be off by more than `slack`. Large ones, such as time stamps times a frequency,
// are first reduced by whole turns in long double, if the transform is `periodic`.
static bool scale_points(cli_job *job, const cli_input *input, double slack, bool periodic) {
  long double scale = parse_scale(line_text(job->line, "scale"));
  const nufft_array *array = cli_job_array(job, input->name);
  if (array->type == NUFFT_FLOAT32)
    return cli_job_convert(job, input, (double)scale, NUFFT_FLOAT32);
  int kind = input->view.part_bytes == 8 ? (unsigned char)input->view.kind : 'f';
  if (!cli_job_convert(job, input, 1, kind == 'f' ? NUFFT_FLOAT64 : NUFFT_INT64)) return false;
  union {
    double real;
    int64_t integer;
    uint64_t natural;
  } *x = array->data;
  // A plain product takes up to three roundings.
  double factor = (double)scale, safe = slack / (1.5 * DBL_EPSILON);
  for (int64_t j = 0; j < array->shape[0]; j++) {
#define VALUE(type)                                                                                \
  (kind == 'f' ? x[j].real : kind == 'i' ? (type)x[j].integer : (type)x[j].natural)
    double plain = factor * VALUE(double);
    if (fabs(plain) <= safe || !isfinite(plain))
      x[j].real = plain;
    else if (multiply_closely(VALUE(long double), scale, periodic, &x[j].real) > slack)
      return cli_job_blame(input, j,
                           "would lose more to rounding than --tol allows; subtract an offset, "
                           "raise --tol, or save the scaled points as float64");
  }
  return true;
}

// An axis in the job's order. That of a half spectrum is overstated by one or two.
static int64_t count_modes(cli_job *job, int axis) {
  const nufft_array *f = cli_job_array(job, "f");
  if (!f) return line_value(job->line, "modes", nufft_sizes(NULL, 0, NULL)).value.sizes[axis];
  return f->shape[f->rank - 1 - axis] * (axis == 0 && line_text(job->line, "real") ? 2 : 1);
}

// The rounding on all the axes together may move a phase by the tolerance.
static bool scale_axis(cli_job *job, const cli_input *input, double tol, int dim) {
  int axis = *input->name - 'x';
  const nufft_array *targets = cli_job_array(job, names[3 + axis]);
  double reach = targets ? 0 : (double)count_modes(job, axis) / 2;
  for (int64_t k = 0; targets && targets->type == NUFFT_FLOAT64 && k < targets->shape[0]; k++) {
    double size = fabs(((const double *)targets->data)[k]);
    if (size > reach && isfinite(size)) reach = size;
  }
  return scale_points(job, input, fmax(tol, NUFFT_FLOOR_DOUBLE) / (reach * sqrt(dim)), !targets);
}

static bool find_density(cli_job *job, const cli_input *input, double tol, int dim) {
  nufft_array arrays[4], *weights = cli_job_array(job, "weights");
  int64_t modes[3];
  if (!cli_job_allocate(job, weights, weights->shape[0], input->path)) return false;
  arrays[dim] = *weights;
  for (int axis = 0; axis < dim; axis++) {
    arrays[axis] = *cli_job_array(job, names[axis]);
    modes[axis] = count_modes(job, axis);
  }
  nufft_parameter parameters[] = {nufft_integer("type", 2), nufft_real("tol", tol),
                                  nufft_sizes("modes", dim, modes),
                                  nufft_text("action", "density")};
  return cli_job_call(
      job, &(nufft_job){sizeof(nufft_job), "nufft", parameters, arrays, 4, dim + 1, NUFFT_RUN});
}

bool points_call(cli_job *job) {
  const command_line *line = job->line;
  double tol = line_value(line, "tol", nufft_real(NULL, default_tol)).value.real;
  int dim = 1 + (cli_job_array(job, "y") != NULL) + (cli_job_array(job, "z") != NULL);
  if (is(line, "solve")) job->opts->progress_context = "solving";
  for (const cli_input *input = job->inputs; input < job->inputs + job->input_count; input++)
    if (input->deferred &&
        !(strcmp(input->name, "weights") ? scale_axis : find_density)(job, input, tol, dim))
      return false;
  if (!cli_job_call(job, &job->job)) return false;
  if (!is(line, "solve") || job->status == CLI_NOT_CONVERGED) return true;
  const double *report = cli_job_array(job, "report")->data;
  int iterations = (int)report[SOLVER_REPORT_ITERATIONS];
  console_say("%safter %d iteration%s the residual is %.3g",
              line_value(line, "rtol", nufft_real(NULL, 1)).value.real ? "converged: " : "",
              iterations, iterations == 1 ? "" : "s", report[SOLVER_REPORT_RESIDUAL]);
  return true;
}
