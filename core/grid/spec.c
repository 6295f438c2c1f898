// From the public nufft_grid_spec to a job.
#include "core/grid/job.h"
#include "core/job/sized.h"
#include "core/operators/butterfly/job.h"
#include "core/operators/fft/job.h"
#include "core/operators/ntt/job.h"

static int check_choice(const char *name, int value, int lowest, int highest, job_error *error) {
  if (value >= lowest && value <= highest) return NUFFT_OK;
  return job_fail(error, NUFFT_ERROR_ARGUMENT, "%s is %d, but must be from %d to %d", name, value,
                  lowest, highest);
}

// Ignoring a field would hide a mistake in the choice of transform.
static int refuse_strays(const nufft_grid_spec *spec, job_error *error) {
  if (spec->dim == 0 && (spec->shape[1] > 1 || spec->shape[2] > 1))
    return job_fail(error, NUFFT_ERROR_ARGUMENT, "shape has several axes, but dim is not set");
  int transform = spec->transform;
  const char *stray = NULL;
  if (transform > NUFFT_RFFT && spec->components != 0 && spec->components != 1)
    stray = "components";
  if (transform > NUFFT_FWHT && spec->normalize && !spec->inverse) stray = "normalize";
  if (transform != NUFFT_BUTTERFLY && (spec->matrices || spec->matrix_count)) stray = "matrices";
  if (transform != NUFFT_NTT && spec->modulus) stray = "modulus";
  if (transform != NUFFT_NTT && spec->root) stray = "root";
  if (transform != NUFFT_NTT && spec->bit_reversed) stray = "bit_reversed";
  return stray ? job_fail(error, NUFFT_ERROR_ARGUMENT,
                          "%s is set, but does not apply to this transform", stray)
               : NUFFT_OK;
}

static void set_own_parameters(job *job, const nufft_grid_spec *spec) {
  static const butterfly_kind kinds[] = {[NUFFT_FWHT] = BUTTERFLY_JOB_HADAMARD,
                                         [NUFFT_BUTTERFLY] = BUTTERFLY_JOB_MATRIX,
                                         [NUFFT_ZETA_SUBSET] = BUTTERFLY_JOB_SUBSET,
                                         [NUFFT_ZETA_SUPERSET] = BUTTERFLY_JOB_SUPERSET};
  if (spec->transform <= NUFFT_RFFT) {
    job_init(job, &fft_job_operator, JOB_RUN);
    job_set_integer(job, FFT_JOB_REAL, spec->transform == NUFFT_RFFT);
    job_set_integer(job, FFT_JOB_NORMALIZE, spec->normalize != 0);
    job_set_integer(job, FFT_JOB_COMPONENTS, spec->components ? spec->components : 1);
  } else if (spec->transform == NUFFT_NTT) {
    job_init(job, &ntt_job_operator, JOB_RUN);
    job_set_integer(job, NTT_JOB_MODULUS, (int64_t)spec->modulus);
    job_set_integer(job, NTT_JOB_ROOT, (int64_t)spec->root);
    job_set_integer(job, NTT_JOB_BIT_REVERSED, spec->bit_reversed != 0);
  } else {
    job_init(job, &butterfly_job_operator, JOB_RUN);
    job_set_integer(job, BUTTERFLY_JOB_KIND, kinds[spec->transform]);
    job_set_integer(job, BUTTERFLY_JOB_NORMALIZE, spec->normalize && spec->transform == NUFFT_FWHT);
    job_set_integer(job, BUTTERFLY_JOB_MATRIX_COUNT, spec->matrix_count);
  }
}

static void set_shared_parameters(job *job, const nufft_grid_spec *spec) {
  static const job_element elements[] = {
      [NUFFT_FLOAT64] = JOB_FLOAT64,   [NUFFT_FLOAT32] = JOB_FLOAT32, [NUFFT_FLOAT16] = JOB_FLOAT16,
      [NUFFT_BFLOAT16] = JOB_BFLOAT16, [NUFFT_UINT32] = JOB_UINT32,   [NUFFT_UINT64] = JOB_UINT64};
  job_set_integer(job, GRID_JOB_TYPE, elements[spec->type]);
  job_set_integer(job, GRID_JOB_BATCH, spec->batch);
  job_set_integer(job, GRID_JOB_INVERSE, spec->inverse != 0);
  job->values[GRID_JOB_SHAPE] =
      (job_value){.given = true,
                  .count = spec->dim ? spec->dim : 1,
                  .sizes = {spec->shape[0], spec->shape[1], spec->shape[2]}};
}

// Either the rows follow one another, or all their first points come before all their second ones.
static bool are_apart(job_strides strides, int64_t rows, int64_t points) {
  if (strides.point < strides.width || strides.row < strides.width) return false;
  return strides.row >= (points - 1) * strides.point + strides.width ||
         strides.point >= (rows - 1) * strides.row + strides.width;
}

static int set_strides(job_array *array, nufft_strides given, int64_t width, job_error *error) {
  if (given.batch < 0 || given.element < 0)
    return job_fail(error, NUFFT_ERROR_ARGUMENT,
                    "the %s strides are %lld and %lld, but neither may be negative", array->name,
                    (long long)given.batch, (long long)given.element);
  int64_t element_bytes = job_element_bytes(array->element);
  int64_t rows = array->shape[0], points = array->bytes / element_bytes / rows / width;
  // Doubles cannot overflow here, and are exact up to the limit. Unused strides are made dense.
  double point = (double)(given.element ? given.element : width);
  double row = given.batch ? (double)given.batch : point * (double)points;
  if (points == 1) point = (double)width;
  if (rows == 1) row = point * (double)points;
  double span = (double)(rows - 1) * row + (double)(points - 1) * point + (double)width;
  if (span * (double)element_bytes > (double)JOB_MAX_ARRAY_BYTES)
    return job_fail(error, NUFFT_ERROR_SIZE, "with its strides, %s would span more than %s",
                    array->name, job_format_bytes((double)JOB_MAX_ARRAY_BYTES).text);
  job_strides strides = {(int64_t)row, (int64_t)point, width};
  if (strides.point == width && strides.row == points * width) return NUFFT_OK;
  if (array->output && !are_apart(strides, rows, points))
    return job_fail(error, NUFFT_ERROR_ARGUMENT,
                    "the output may overlap itself: it has %lld transforms of %lld points, with a "
                    "batch stride of %lld and an element stride of %lld",
                    (long long)rows, (long long)points, (long long)strides.row,
                    (long long)strides.point);
  array->strides = strides;
  array->bytes = (int64_t)span * element_bytes;
  return NUFFT_OK;
}

int grid_job_make(job *job, const nufft_grid_spec *given, job_error *error) {
  nufft_grid_spec spec = {0};
  int status = job_read_sized(&spec, sizeof spec, given, "spec", error);
  if (!status) status = check_choice("transform", spec.transform, NUFFT_FFT, NUFFT_NTT, error);
  if (!status) status = check_choice("type", spec.type, NUFFT_FLOAT64, NUFFT_UINT64, error);
  if (!status) status = refuse_strays(&spec, error);
  if (status) return status;
  set_own_parameters(job, &spec);
  set_shared_parameters(job, &spec);
  status = job_check(job, error);
  if (status) return status;
  if (spec.matrices) job->arrays[0].data = (void *)spec.matrices;
  job_array *input = &job->arrays[job->array_count - 2];
  int64_t width = spec.components ? spec.components : 1;
  status = set_strides(input, spec.input, width, error);
  return status ? status : set_strides(input + 1, spec.output, width, error);
}
