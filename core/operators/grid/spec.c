#include "core/operators/grid/spec.h"

#include "core/base/sized.h"

static int check_choice(const char *name, int value, int lowest, int highest, error_record *error) {
  if (value >= lowest && value <= highest) return NUFFT_OK;
  return error_past_limit(error, NUFFT_ERROR_ARGUMENT, name, value < lowest ? lowest : highest,
                          "is %d, but must be from %d to %d", value, lowest, highest);
}

// Ignoring a field would hide a mistake in the choice of transform.
static int refuse_strays(const nufft_grid_spec *spec, error_record *error) {
  if (spec->dim == 0 && (spec->shape[1] > 1 || spec->shape[2] > 1))
    return error_refuse(error, NUFFT_ERROR_ARGUMENT, "shape",
                        "has several axes, but dim is not set");
  int transform = spec->transform;
  const char *stray = NULL;
  if (transform > NUFFT_RFFT && spec->components != 0 && spec->components != 1)
    stray = "components";
  if (transform > NUFFT_FWHT && spec->normalize && !spec->inverse) stray = "normalize";
  if (transform != NUFFT_BUTTERFLY && (spec->matrices || spec->matrix_count)) stray = "matrices";
  if (transform != NUFFT_NTT && spec->modulus) stray = "modulus";
  if (transform != NUFFT_NTT && spec->root) stray = "root";
  if (transform != NUFFT_NTT && spec->bit_reversed) stray = "bit_reversed";
  return stray ? error_refuse(error, NUFFT_ERROR_ARGUMENT, stray,
                              "is set, but does not apply to this transform")
               : NUFFT_OK;
}

static void start_job(job_builder *job, const nufft_grid_spec *spec) {
  static const char *const kinds[] = {[NUFFT_FWHT] = "hadamard",
                                      [NUFFT_BUTTERFLY] = "matrix",
                                      [NUFFT_ZETA_SUBSET] = "subset",
                                      [NUFFT_ZETA_SUPERSET] = "superset"};
  if (spec->transform <= NUFFT_RFFT) {
    builder_start(job, "fft", NUFFT_RUN);
    builder_add(job, nufft_integer("real", spec->transform == NUFFT_RFFT));
    builder_add(job, nufft_integer("normalize", spec->normalize != 0));
    builder_add(job, nufft_integer("components", spec->components ? spec->components : 1));
  } else if (spec->transform == NUFFT_NTT) {
    builder_start(job, "ntt", NUFFT_RUN);
    builder_add(job, nufft_unsigned("modulus", spec->modulus));
    builder_add(job, nufft_unsigned("root", spec->root));
    builder_add(job, nufft_integer("bit_reversed", spec->bit_reversed != 0));
  } else {
    builder_start(job, "butterfly", NUFFT_RUN);
    builder_add(job, nufft_text("kind", kinds[spec->transform]));
    builder_add(job, nufft_integer("normalize", spec->normalize && spec->transform == NUFFT_FWHT));
    builder_add(job, nufft_integer("matrix_count", spec->matrix_count));
  }
}

int grid_spec_build(job_builder *job, nufft_grid_spec *spec, const nufft_grid_spec *given,
                    const void *input, void *output, error_record *error) {
  *spec = (nufft_grid_spec){0};
  int status = sized_read(spec, sizeof *spec, given, "spec", error);
  if (!status) status = check_choice("transform", spec->transform, NUFFT_FFT, NUFFT_NTT, error);
  if (!status) status = check_choice("type", spec->type, NUFFT_FLOAT64, NUFFT_UINT64, error);
  if (!status) status = check_choice("dim", spec->dim, 0, 3, error);
  if (!status) status = refuse_strays(spec, error);
  if (status) return status;
  start_job(job, spec);
  builder_add(job, nufft_integer("type", spec->type));
  builder_add(job, nufft_sizes("shape", spec->dim ? spec->dim : 1, spec->shape));
  builder_add(job, nufft_integer("batch", spec->batch));
  builder_add(job, nufft_integer("inverse", spec->inverse != 0));
  if (spec->transform == NUFFT_BUTTERFLY) builder_add_data(job, "matrices", spec->matrices);
  builder_add_data(job, "input", input)->strides = spec->input;
  builder_add_data(job, "output", output)->strides = spec->output;
  return NUFFT_OK;
}
