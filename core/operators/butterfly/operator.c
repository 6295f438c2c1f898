// The butterfly transforms in the engine. The state is a matrix for each stage. It takes no time to
// make, so nothing is cached.
#include "core/operators/butterfly/job.h"
#include "core/operators/butterfly/stages.h"
#include "core/operators/grid/batch.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int refuse_matrix(const double m[4], int stage, const char *fault, error_record *error) {
  return error_refuse_entry(error, NUFFT_ERROR_ARGUMENT, "matrices", stage, ERROR_NO_LIMIT,
                            "is [[%g, %g], [%g, %g]], which %s", m[0], m[1], m[2], m[3], fault);
}

// False if the determinant is lost in the rounding of its two products. A long double has the range
// for them.
static bool invert(const double m[4], double epsilon, double inverse[4]) {
  long double straight = (long double)m[0] * m[3], crossed = (long double)m[1] * m[2];
  long double determinant = straight - crossed;
  if (fabsl(determinant) <= epsilon * (fabsl(straight) + fabsl(crossed))) return false;
  const double adjugate[4] = {m[3], -m[1], -m[2], m[0]};
  for (int i = 0; i < 4; i++) inverse[i] = (double)(adjugate[i] / determinant);
  return true;
}

static bool fits(const double m[4], double largest) {
  return fabs(m[0]) <= largest && fabs(m[1]) <= largest && fabs(m[2]) <= largest &&
         fabs(m[3]) <= largest;
}

static int set_matrix(butterfly_shape *shape, int stage, const double m[4], bool inverse,
                      error_record *error) {
  bool single = shape->element != NUFFT_FLOAT64;
  double largest = single ? FLT_MAX : DBL_MAX, *used = shape->matrices[stage];
  memcpy(used, m, sizeof shape->matrices[stage]);
  if (!fits(m, largest)) return refuse_matrix(m, stage, "is not finite in this precision", error);
  if (inverse && !(invert(m, single ? FLT_EPSILON : DBL_EPSILON, used) && fits(used, largest)))
    return refuse_matrix(m, stage, "is singular in this precision, so it has no inverse", error);
  return NUFFT_OK;
}

static int read_matrices(const backend_call *call, const job *job, butterfly_shape *shape) {
  const backend *backend = call->engine->backend;
  const job_array *array = &job->arrays[0];
  if (array->bytes == 0) return NUFFT_OK;
  if (!array->data) return job_check_data(job, call->error);
  double given[GRID_MAX_BITS][4];
  int status = NUFFT_OK;
  if (array->location == JOB_RESIDENT) {
    status = backend->copy(call, given, array->data, array->bytes);
    if (!status) status = backend->stream_wait(call);
  } else {
    memcpy(given, array->data, (size_t)array->bytes);
  }
  for (int stage = 0; stage < shape->bits && !status; stage++)
    status = set_matrix(shape, stage, given[array->shape[0] == 1 ? 0 : stage],
                        job->values[GRID_JOB_INVERSE].integer, call->error);
  return status;
}

static int bind(const backend_call *call, const job *job, void **state) {
  butterfly_shape *shape = malloc(sizeof *shape);
  if (!shape) return error_no_host_memory(call->error);
  *shape = (butterfly_shape){.operation = BUTTERFLY_HADAMARD,
                             .element = grid_job_type(job),
                             .bits = grid_job_bits(job),
                             .normalize = job->values[BUTTERFLY_JOB_NORMALIZE].integer};
  int64_t kind = job->values[BUTTERFLY_JOB_KIND].integer;
  int status = NUFFT_OK;
  if (kind == BUTTERFLY_JOB_MATRIX) {
    shape->operation = BUTTERFLY_MATRIX;
    status = read_matrices(call, job, shape);
  } else if (kind != BUTTERFLY_JOB_HADAMARD) {
    shape->operation = BUTTERFLY_ZETA;
    for (int stage = 0; stage < shape->bits; stage++)
      shape->matrices[stage][kind == BUTTERFLY_JOB_SUBSET ? 2 : 1] =
          job->values[GRID_JOB_INVERSE].integer ? -1 : 1;
  }
  if (status)
    free(shape);
  else
    *state = shape;
  return status;
}

static void unbind(const backend_call *call, void *state) {
  (void)call;
  free(state);
}

static int schedule(const backend_call *call, const void *state, const job *job,
                    operator_schedule *schedule) {
  const butterfly_shape *shape = state;
  const butterfly_stages *stages = call->engine->backend->butterfly;
  *schedule = batch_schedule(call, job, element_bytes(shape->element) << shape->bits, false);
  if (stages->scratch_bytes)
    schedule->workspace_bytes = stages->scratch_bytes(call->device, shape, schedule->slice);
  return NUFFT_OK;
}

// The real parts of complex elements, or the imaginary ones.
static grid_view part_of(grid_view view, int part) {
  nufft_type element = element_part(view.element);
  return (grid_view){(char *)view.data + part * element_bytes(element), element,
                     2 * view.batch_stride, 2 * view.element_stride};
}

static int step(const backend_call *call, const void *state, const job *job,
                const operator_schedule *schedule, void *workspace, int64_t step) {
  grid_rows rows = batch_rows(job, schedule->slice, step, 1);
  const butterfly_stages *stages = call->engine->backend->butterfly;
  if (!element_is_complex(rows.input.element)) return stages->run(call, state, &rows, workspace);
  int status = NUFFT_OK;
  for (int part = 0; part < 2 && !status; part++) {
    grid_rows parts = {part_of(rows.input, part), part_of(rows.output, part), rows.count,
                       rows.first};
    status = stages->run(call, state, &parts, workspace);
  }
  return status;
}

static void report(const nufft_core_engine *engine, const void *state, nufft_core_report *report) {
  const butterfly_shape *shape = state;
  batch_report(engine->backend->butterfly->method(engine->device, shape), report);
  report->grid[0] = (int64_t)1 << shape->bits;
}

const operator_row butterfly_operator_row = {
    .bind = bind, .unbind = unbind, .schedule = schedule, .step = step, .report = report};
