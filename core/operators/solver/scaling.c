#include "core/operators/solver/scaling.h"

#include "core/base/integers.h"
#include "core/operators/linop/exponent.h"
#include "core/operators/solver/bad_input.h"

#include <float.h>
#include <math.h>

int64_t scaling_scalar_count(const least_squares *problem) {
  return larger(stack_scalar_count(least_squares_vectors(problem), problem->op->range),
                stack_scalar_count(1, problem->coils * problem->op->domain));
}

// Sets the maps' exponent, and gives the root mean square of what it leaves of them.
static int measure_maps(const backend_call *call, const job *job, least_squares *problem,
                        const scaling *scaling, double *size) {
  vector_work work = {.single = problem->op->single,
                      .rows = 1,
                      .count = problem->coils * problem->op->domain,
                      .input = problem->maps,
                      .peaks = problem->peaks + problem->images};
  int32_t peak = 0;
  int status = stack_find_peaks(call, &work, &peak);
  if (status || peak == PEAK_INVALID) return status ? status : bad_input_refuse(call, job);
  problem->maps_exponent = exponent_clamp(exponent_of_peak(peak));
  work.shift = -problem->maps_exponent;
  status = stack_sum(call, &work, VECTOR_RESCALED_NORM, scaling->scalars);
  *size = sqrt(scaling->scalars.host[0] / (double)work.count);
  return status;
}

static int measure_data(const backend_call *call, const job *job, const least_squares *problem,
                        scaling *scaling, double row_norm) {
  vector_work work = {.single = problem->op->single,
                      .rows = least_squares_vectors(problem),
                      .count = problem->op->range,
                      .input = problem->data,
                      .reals = problem->weights->values,
                      .peaks = problem->peaks,
                      .sign = -1,
                      .coils = (int32_t)problem->coils};
  int status = stack_find_peaks(call, &work, scaling->peaks);
  if (!status) status = stack_sum(call, &work, VECTOR_RESCALED_NORM, scaling->scalars);
  double *sums = scaling->scalars.host;
  scaling->plain = !problem->weights->values;
  int64_t group = work.rows / problem->images;
  for (int64_t image = 0; image < problem->images && !status; image++) {
    double squares = 0;
    for (int64_t coil = 0; coil < group; coil++) squares += sums[image * group + coil];
    sums[image] = row_norm * sqrt(squares);
    scaling->plain &= exponent_of_peak(scaling->peaks[image]) == 0;
    if (scaling->peaks[image] == PEAK_INVALID) status = bad_input_refuse(call, job);
  }
  return status;
}

int scaling_measure(const backend_call *call, const job *job, double tikhonov,
                    least_squares *problem, scaling *scaling) {
  double maps_size = 1;
  int status = problem->coils ? measure_maps(call, job, problem, scaling, &maps_size) : NUFFT_OK;
  int32_t exponent = problem->weights->exponent + 2 * problem->maps_exponent;
  int32_t excess = tikhonov > 0 ? ilogb(tikhonov) - exponent : 0;
  problem->damping_exponent = excess > EXPONENT_ORDINARY ? excess : 0;
  scaling->normal_factor = ldexp(1, -problem->damping_exponent);
  scaling->tikhonov = ldexp(tikhonov, -exponent - problem->damping_exponent);
  return status ? status
                : measure_data(call, job, problem, scaling, problem->op->row_norm * maps_size);
}

static int refuse_solution(const backend_call *call, const linop *op, double log2_norm) {
  bool large = log2_norm > 0;
  return error_raise(call->error, NUFFT_ERROR_ARGUMENT,
                     "the solve %s: the solution's norm is about 1e%+.0f, which is too %s for %s "
                     "precision; scale %s the data",
                     large ? "overflowed" : "underflowed", log2_norm * log10(2),
                     large ? "large" : "small", op->single ? "single" : "double",
                     large ? "down" : "up");
}

int scaling_restore(const backend_call *call, const least_squares *problem, const scaling *scaling,
                    void *solution) {
  const linop *op = problem->op;
  vector_work work = {.operation = VECTOR_RESCALE,
                      .single = op->single,
                      .rows = problem->images,
                      .count = op->domain,
                      .input = solution,
                      .output = solution,
                      .peaks = problem->peaks,
                      .sign = 1,
                      .shift = -problem->weights->exponent - problem->maps_exponent -
                               problem->damping_exponent};
  // Below this, rounding each part to the denormal numbers would miss the tolerance.
  double lowest = log2(op->single ? FLT_TRUE_MIN : DBL_TRUE_MIN) +
                  log2(sqrt((double)op->domain / 6) / op->tolerance);
  double largest = -INFINITY;
  for (int64_t image = 0; image < problem->images; image++) {
    double squares = scaling->scalars.host[image];
    double log2_norm = log2(squares) / 2 + work.shift + exponent_of_peak(scaling->peaks[image]);
    if (squares > 0 && log2_norm < lowest) return refuse_solution(call, op, log2_norm);
    largest = fmax(largest, log2_norm);
  }
  int status = stack_run(call, &work);
  if (status || largest < (op->single ? FLT_MAX_EXP : DBL_MAX_EXP) - 1) return status;
  work.rows = 1;
  work.count *= problem->images;
  int32_t peak = 0;
  status = stack_find_peaks(call, &work, &peak);
  return status || peak != PEAK_INVALID ? status : refuse_solution(call, op, largest);
}
