// The commands for regular grids. The file to transform is the job's first input.
#include "client/cli/io/console.h"
#include "client/cli/transform/job.h"

#include <stdlib.h>

// These operators call their precision `type`. An inverse must divide by the length.
static void set_type(cli_job *job, bool takes_half) {
  nufft_parameter precision = line_value(job->line, "precision", nufft_integer("precision", 1));
  if (line_text(job->line, "precision") ||
      (!takes_half && npy_type(&job->inputs->view) == NUFFT_FLOAT16))
    *cli_job_set(job, precision) =
        nufft_text("type", precision.value.integer ? "float32" : "float64");
  if (line_text(job->line, "inverse") && !line_text(job->line, "matrix"))
    cli_job_set(job, nufft_integer("normalize", 1));
}

bool fft_prepare(cli_job *job) {
  npy_shape *shape = &job->inputs->shape;
  set_type(job, false); // a .npy file cannot hold complex numbers of 16 bits
  int end = shape->rank - (line_text(job->line, "components") != NULL);
  int dim = (int)line_value(job->line, "dim", nufft_integer(NULL, end)).value.integer;
  if (dim < 1 || dim > end || dim > 3)
    return console_fail("%s has shape %s, %s", job->inputs->path, npy_format_shape(shape).text,
                        dim < 1 || dim > end
                            ? "which is too few axes"
                            : "but an FFT takes at most 3 axes; choose them with --dim");
  if (end < shape->rank) cli_job_set(job, nufft_integer("components", shape->sizes[end]));
  if (end < shape->rank && shape->sizes[end] <= 1) { // the job has no axis for a lone component
    job->tail = (npy_shape){1, {1}};
    shape->rank--;
  }
  long long length = line_value(job->line, "length", nufft_integer(NULL, 0)).value.integer;
  long long entries = shape->sizes[end - 1];
  return !length || length / 2 + 1 == entries ||
         console_fail("--length is %lld, but an axis of %lld modes comes from %lld or %lld points",
                      length, entries, 2 * entries - 2, 2 * entries - 1);
}

static double matrix[4];

// Text with a comma is four numbers, unless it names a .npy file.
static bool is_file(const char *text) { return !strchr(text, ',') || strstr(text, ".npy"); }

bool butterfly_check(const command_line *line) {
  const char *text = line_text(line, "matrix");
  char *end;
  for (int i = 0; text && !is_file(line_text(line, "matrix")) && i < 4; i++, text = end + 1) {
    matrix[i] = strtod(text, &end);
    if (end == text || *end != (i < 3 ? ',' : '\0'))
      return console_fail("--matrix must be four numbers, such as 1,1,1,-1, or a .npy file");
  }
  return line_require(line, "matrix");
}

bool butterfly_prepare(cli_job *job) {
  static const npy_array numbers = {{2, {2, 2}}, {16, 8}, 'f', 8, false, (unsigned char *)matrix};
  const char *text = line_text(job->line, "matrix");
  set_type(job, true);
  if (!text) return true;
  cli_input *input = is_file(text) ? cli_job_open(job, "matrices", text)
                                   : cli_job_add(job, "matrices", "--matrix", &numbers);
  if (!input) return false;
  if (!npy_shape_ends_in(&input->shape, &numbers.shape) || input->shape.rank > 3)
    return console_fail("%s must hold real numbers, of shape (2, 2) or (stages, 2, 2)", text);
  if (input->shape.rank == 2) input->shape = (npy_shape){3, {1, 2, 2}};
  return true;
}
