// Multiplies the points by --scale. Few products are exact in float64, so each one's error is
// bounded. Large ones, such as time stamps times a frequency, are first reduced by whole turns in
// long double, if the transform is periodic.
#include "client/cli/transform/job.h"

#include <float.h>
#include <math.h>

// Returns the most by which *x differs from the exact product.
static double multiply_closely(long double value, long double scale, bool periodic, double *x) {
  long double product = scale * value;
  *x = (double)product;
  // A short factor, such as 1000. The comparison says nothing if long double is only a double.
  if (LDBL_MANT_DIG >= 64 && (float)scale == scale && *x == product) return 0;
  // The scale, the product and the turns take eight roundings between them.
  long double doubt = 4 * LDBL_EPSILON * fabsl(product);
  if (periodic) product -= 2 * LINE_PI * rint(*x / (2 * M_PI));
  *x = (double)product;
  return (double)(doubt + fabsl(*x - product));
}

bool cli_job_scale(cli_job *job, const cli_input *input, long double scale, double slack,
                   bool periodic) {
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
