#include "core/operators/grid/batch.h"

#include <stdio.h>

// A step then takes about a millisecond on a GPU, and under a second on one core.
static const int64_t gpu_slice_bytes = (int64_t)1 << 30, host_slice_bytes = (int64_t)128 << 20;

operator_schedule batch_schedule(const backend_call *call, const job *job, int64_t row_bytes,
                                 bool staged) {
  int64_t bytes = call->engine->backend->host_memory ? host_slice_bytes : gpu_slice_bytes;
  // Halving keeps the slice, and so the cache's key, from following every change in free memory.
  while (staged && bytes > row_bytes && bytes > context_free_bytes(call->engine) / 4) bytes /= 2;
  int64_t batch = job->values[GRID_JOB_BATCH].integer;
  int64_t steps = (batch - 1) / (bytes > row_bytes ? bytes / row_bytes : 1) + 1;
  return (operator_schedule){.steps = steps, .slice = (batch - 1) / steps + 1};
}

static grid_view view_of(const job_array *array, int64_t first, int64_t width) {
  int64_t bytes = element_bytes(array->element);
  grid_view view = {NULL, array->element, array->strides.row, array->strides.point};
  if (!array->strides.width) {
    view.batch_stride = array->bytes / bytes / array->shape[0];
    view.element_stride = width;
  }
  view.data = (char *)array->data + first * view.batch_stride * bytes;
  return view;
}

grid_rows batch_rows(const job *job, int64_t slice, int64_t step, int64_t width) {
  const job_array *input = job_input(job);
  int64_t first = step * slice, left = input->shape[0] - first;
  return (grid_rows){.input = view_of(input, first, width),
                     .output = view_of(job_output(job), first, width),
                     .count = left < slice ? left : slice,
                     .first = first};
}

void batch_report(grid_method method, nufft_core_report *report) {
  *report = (nufft_core_report){
      .grid = {1, 1, 1},
      .oversampling = 1,
      .reason = "the method follows from the length, the type, the strides and the device"};
  snprintf(report->method, sizeof report->method, "%s", method.text);
}
