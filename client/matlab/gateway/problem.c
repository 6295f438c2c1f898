#include "problem.h"

#include <math.h>

double read_real(const char *name, const mxArray *value) {
  if (!(mxIsNumeric(value) || mxIsLogical(value)) || mxIsComplex(value) ||
      mxGetNumberOfElements(value) != 1)
    fail("argument", "%s must be one real number", name);
  return mxGetScalar(value);
}

int64_t read_count(const char *name, double value, int64_t most) {
  if (!(value >= 0 && value <= (double)most) || value != floor(value))
    fail("argument", "%s is %g, but must be a whole number from 0 to %lld", name, value,
         (long long)most);
  return (int64_t)value;
}

static char *read_text(const char *name, const mxArray *value) {
  if (!mxIsChar(value)) fail("argument", "opts.%s must be text in single quotes", name);
  return mxArrayToString(value);
}

static bool is_single(const char *precision) {
  if (strcmp(precision, "single") != 0 && strcmp(precision, "double") != 0)
    fail("argument", "opts.floatprec is '%s', but must be 'single' or 'double'", precision);
  return strcmp(precision, "single") == 0;
}

// FINUFFT's and cuFINUFFT's tuning options, which do not change what is computed.
static bool is_tuning(const char *name) {
  static const char *const starts[] = {
      "spread_", "gpu_",     "debug",        "showwarn",
      "fftw",    "nthreads", "maxbatchsize", "allow_eps_too_small"};
  for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
    if (strncmp(name, starts[i], strlen(starts[i])) == 0) return true;
  return false;
}

static void read_option(const char *name, const mxArray *value, problem *problem) {
  nufft_opts *opts = &problem->opts;
  if (strcmp(name, "modeord") == 0)
    opts->modeord = (int)read_count(name, read_real(name, value), 1);
  else if (strcmp(name, "server") == 0)
    opts->server = read_text(name, value);
  else if (strcmp(name, "floatprec") == 0)
    problem->single = is_single(read_text(name, value));
  else if (strcmp(name, "upsampfac") == 0)
    opts->upsampfac = read_real(name, value);
  else if (strcmp(name, "spreadinterponly") == 0)
    opts->spread_only = read_real(name, value) ? NUFFT_SPREAD_AS_FINUFFT : opts->spread_only;
  else if (strcmp(name, "gpu_spreadinterponly") == 0)
    opts->spread_only = read_real(name, value) ? NUFFT_SPREAD_AS_CUFINUFFT : opts->spread_only;
  else if (!is_tuning(name))
    fail("argument", "opts.%s is not an option", name);
}

void read_options(const mxArray *value, problem *problem) {
  nufft_default_opts(&problem->opts);
  if (mxIsEmpty(value)) return;
  if (!mxIsStruct(value) || mxGetNumberOfElements(value) != 1)
    fail("argument", "opts must be a struct");
  for (int field = 0; field < mxGetNumberOfFields(value); field++) {
    const mxArray *setting = mxGetFieldByNumber(value, 0, field);
    if (setting && !mxIsEmpty(setting))
      read_option(mxGetFieldNameByNumber(value, field), setting, problem);
  }
  const mxArray *formula = mxGetField(value, 0, "spread_kerformula");
  if (problem->opts.spread_only && formula && !mxIsEmpty(formula) &&
      read_real("spread_kerformula", formula))
    fail("argument", "with spreadinterponly, opts.spread_kerformula must be 0");
}

coordinates read_coordinates(const mxArray *cell, problem *problem) {
  static const char *const names[6] = {"x", "y", "z", "s", "t", "u"};
  coordinates result = {0};
  for (int i = 0; i < 6; i++) {
    array read = array_read(names[i], mxGetCell(cell, i));
    bool used = i % 3 < problem->dim && (i < 3 || problem->type == 3);
    if (!used && read.count > 0)
      fail("argument", "a %dD transform of type %d takes no %s", problem->dim, problem->type,
           names[i]);
    if (!used) continue;
    result.arrays[i] = read;
    const array *first = &result.arrays[i - i % 3];
    if (read.count != first->count)
      fail("size", "%s has %lld entries, but %s has %lld", read.name, (long long)read.count,
           first->name, (long long)first->count);
  }
  problem->points = result.arrays[0].count;
  problem->targets = result.arrays[3].count;
  return result;
}

void convert_coordinates(coordinates *coordinates, const problem *problem) {
  for (int i = 0; i < 6; i++)
    if (coordinates->arrays[i].value)
      coordinates->data[i] = array_data(&coordinates->arrays[i], problem->single, false);
}

// Returns the rank of one vector of c or f.
static int vector_sizes(bool is_c, const problem *problem, int64_t sizes[3]) {
  sizes[0] = is_c ? problem->points : problem->targets;
  if (is_c || problem->type == 3) return 1;
  memcpy(sizes, problem->modes, sizeof problem->modes);
  return problem->dim;
}

int count_vectors(const array *input, bool is_c, const problem *problem) {
  int64_t sizes[3];
  int rank = vector_sizes(is_c, problem, sizes), wrong_axis = -1;
  double length = 1;
  for (int axis = rank - 1; axis >= 0; axis--) {
    length *= (double)sizes[axis];
    if (input->sizes[axis] != sizes[axis]) wrong_axis = axis;
  }
  // Values at points may have any shape, as the points may. So may one column that holds a stack.
  bool flat = input->count == input->sizes[0] || input->count == input->sizes[1];
  double face = (double)input->sizes[0] * (double)input->sizes[1];
  bool folded = rank == 1 && (face == length || face * (double)input->sizes[2] == length);
  double vectors = input->count == 0 && length == 0 ? 1 : (double)input->count / length;
  bool whole = vectors >= 1 && vectors <= INT32_MAX && vectors == floor(vectors);
  if (whole && (wrong_axis < 0 || flat || folded || (rank == 1 && vectors == 1)))
    return (int)vectors;
  if (wrong_axis < 0) fail("size", "%s holds %g vectors", input->name, vectors);
  fail("size", "size(%s, %d) is %lld, but must be %lld", input->name, wrong_axis + 1,
       (long long)input->sizes[wrong_axis], (long long)sizes[wrong_axis]);
}

array create_output(bool is_c, bool on_gpu, const problem *problem) {
  int64_t sizes[ARRAY_MAX_RANK];
  int rank = vector_sizes(is_c, problem, sizes);
  sizes[rank] = problem->vectors;
  return array_create(problem->single, on_gpu, rank + 1, sizes);
}

static const char *error_kind(int status) {
  switch (status) {
  case NUFFT_ERROR_ARGUMENT:
    return "argument";
  case NUFFT_ERROR_SIZE:
    return "size";
  case NUFFT_ERROR_POINT:
    return "point";
  case NUFFT_ERROR_STATE:
  case NUFFT_ERROR_LOST:
    return "state";
  case NUFFT_ERROR_MEMORY:
    return "memory";
  case NUFFT_ERROR_DEVICE:
    return "device";
  default:
    return "server";
  }
}

void check_status(int status) {
  if (status == NUFFT_WARNING_TOLERANCE)
    mexWarnMsgIdAndTxt("nufft:tolerance", "%s", nufft_last_error());
  else if (status)
    fail(error_kind(status), "%s%s", nufft_last_error(),
         strstr(nufft_last_error(), "] is ") ? " (indices count from 0)" : "");
}
