// The commands for regular grids: from the shape and the dtype of one file to one call.
#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/cli/files.h"
#include "core/job/read.h"
#include "core/operators/grid/job.h"
#include "core/operators/grid/spec.h"

#include <stdlib.h>

typedef struct grid_work {
  input_file input, matrices;
  output_file output;
  nufft_grid_spec spec;
  npy_shape output_shape;
  void *result;
} grid_work;

// A floating-point file keeps its precision, as in NumPy, and integers become double.
static int choose_real_type(const npy_array *array, const cli_options *options) {
  if (options->precision_given) return options->single ? NUFFT_FLOAT32 : NUFFT_FLOAT64;
  if ((array->kind != 'f' && array->kind != 'c') || array->part_bytes == 8) return NUFFT_FLOAT64;
  // A .npy file cannot hold complex numbers of 16 bits.
  return array->part_bytes == 2 && options->command > CLI_RFFT ? NUFFT_FLOAT16 : NUFFT_FLOAT32;
}

static bool choose_type(grid_work *work, const cli_options *options) {
  const npy_array *array = &work->input.array;
  nufft_grid_spec *spec = &work->spec;
  if (options->command < CLI_ZETA) {
    spec->type = choose_real_type(array, options);
    return array->kind != 'c' || options->command != CLI_RFFT || spec->inverse ||
           console_fail("%s is complex, but rfft takes real numbers", work->input.path);
  }
  bool wide = options->command == CLI_NTT && (array->part_bytes == 8 || spec->modulus > UINT32_MAX);
  spec->type = wide ? NUFFT_UINT64 : NUFFT_UINT32;
  return (array->kind != 'f' && array->kind != 'c') ||
         console_fail("%s holds floating-point numbers, but this transform takes integers",
                      work->input.path);
}

// The last axis of a real FFT, whose length is the real array's in the spec.
static bool halve_axis(nufft_grid_spec *spec, int64_t given_length, int64_t *output_size) {
  int64_t *length = &spec->shape[spec->dim - 1], size = *length;
  if (spec->inverse) *length = given_length ? given_length : 2 * (size - 1);
  *output_size = spec->inverse ? *length : size / 2 + 1;
  return !spec->inverse || *length / 2 + 1 == size ||
         console_fail("--length is %lld, but an axis of %lld modes comes from %lld or %lld points",
                      (long long)*length, (long long)size, (long long)(2 * size - 2),
                      (long long)(2 * size - 1));
}

// The file's axes are those of the batch, those of the grid, and perhaps the components.
static bool split_axes(grid_work *work, const cli_options *options) {
  const npy_shape *shape = &work->input.array.shape;
  nufft_grid_spec *spec = &work->spec;
  int end = shape->rank - options->grid.components;
  if (!spec->dim) spec->dim = options->command <= CLI_RFFT ? end : 1;
  if (spec->dim < 1 || spec->dim > end)
    return console_fail("%s has shape %s, which is too few axes", work->input.path,
                        npy_format_shape(shape).text);
  if (spec->dim > 3)
    return console_fail("%s has shape %s, but an FFT takes at most 3 axes; choose them with --dim",
                        work->input.path, npy_format_shape(shape).text);
  if (npy_shape_count(shape) == 0) return console_fail("%s is empty", work->input.path);
  if (options->grid.components && shape->sizes[end] > INT32_MAX)
    return console_fail("%s has too many components", work->input.path);
  if (options->grid.components) spec->components = (int)shape->sizes[end];
  npy_shape batch = work->output_shape = *shape;
  batch.rank = end - spec->dim;
  spec->batch = npy_shape_count(&batch);
  memcpy(spec->shape, shape->sizes + batch.rank, spec->dim * sizeof *spec->shape);
  return options->command != CLI_RFFT ||
         halve_axis(spec, (int64_t)options->grid.length, &work->output_shape.sizes[end - 1]);
}

static bool find_matrices(grid_work *work, const grid_options *options) {
  work->spec.matrices = options->matrix;
  work->spec.matrix_count = 1;
  if (!options->matrices_path) return true;
  if (!input_file_open(&work->matrices, options->matrices_path)) return false;
  const npy_array *array = &work->matrices.array;
  const int64_t *sizes = array->shape.sizes;
  int rank = array->shape.rank;
  if (array->kind == 'c' || rank < 2 || rank > 3 || sizes[rank - 2] != 2 || sizes[rank - 1] != 2 ||
      sizes[0] > 64)
    return console_fail("%s must hold real numbers, of shape (2, 2) or (stages, 2, 2)",
                        options->matrices_path);
  if (rank == 3) work->spec.matrix_count = (int)sizes[0];
  work->spec.matrices = input_file_dense(&work->matrices, array, 1, NUFFT_FLOAT64);
  return work->spec.matrices != NULL;
}

// A real transform of complex numbers takes their real parts, and then their imaginary ones.
static bool transform_parts(grid_work *work, const char *values, nufft_type part,
                            const nufft_opts *opts) {
  int64_t bytes = element_bytes(part);
  work->spec.input.element = work->spec.output.element = 2;
  return console_check(nufft_grid(&work->spec, values, work->result, opts)) &&
         console_check(nufft_grid(&work->spec, values + bytes, (char *)work->result + bytes, opts));
}

static bool run(grid_work *work, const cli_options *options, nufft_opts *opts) {
  if (!input_file_open(&work->input, options->input) || !choose_type(work, options) ||
      !split_axes(work, options) ||
      (options->command == CLI_BUTTERFLY && !find_matrices(work, &options->grid)))
    return false;
  if (input_file_is_at(&work->input, options->output) ||
      input_file_is_at(&work->matrices, options->output))
    return console_fail("the output %s is also an input, which would be lost", options->output);
  // The library's limits, checked before anything large is read or allocated.
  job job;
  error_record error;
  job_builder built;
  nufft_grid_spec copy;
  if (grid_spec_build(&built, &copy, &work->spec, NULL, NULL, &error) ||
      job_read(&built.job, NULL, &job, &error))
    return console_fail("%s", error.message);
  if (!output_file_open(&work->output, options->output)) return false;

  nufft_type from = job_input(&job)->element;
  nufft_type to = job_output(&job)->element;
  bool by_parts = work->input.array.kind == 'c' && options->command > CLI_RFFT;
  if (by_parts) from = to = element_pair(from);
  work->result = files_allocate(npy_shape_count(&work->output_shape), to, options->output);
  const void *values =
      work->result ? input_file_dense(&work->input, &work->input.array, 1, from) : NULL;
  opts->progress_context = "transforming";
  if (!values) return false;
  bool done = by_parts ? transform_parts(work, values, element_part(from), opts)
                       : console_check(nufft_grid(&work->spec, values, work->result, opts));
  return done && output_file_commit(&work->output, &work->output_shape, to, work->result);
}

bool command_grid(const cli_options *options, nufft_opts *opts) {
  static const int transforms[] = {
      [CLI_FFT] = NUFFT_FFT,          [CLI_RFFT] = NUFFT_RFFT,
      [CLI_FWHT] = NUFFT_FWHT,        [CLI_BUTTERFLY] = NUFFT_BUTTERFLY,
      [CLI_ZETA] = NUFFT_ZETA_SUBSET, [CLI_NTT] = NUFFT_NTT};
  const grid_options *given = &options->grid;
  grid_work work = {
      .spec = {.size = sizeof work.spec,
               .transform = given->superset ? NUFFT_ZETA_SUPERSET : transforms[options->command],
               .inverse = given->inverse,
               .normalize = given->inverse,
               .dim = (int)given->dim,
               .bit_reversed = given->bit_reversed,
               .modulus = given->modulus,
               .root = given->root}};
  bool done = run(&work, options, opts);
  free(work.result);
  output_file_close(&work.output);
  input_file_close(&work.matrices);
  input_file_close(&work.input);
  return done;
}
