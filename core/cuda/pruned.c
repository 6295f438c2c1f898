#include "core/cuda/pruned.h"

#include <stdlib.h>

// Splits a length into `stages` radices with the least sum, which is the most even split. Returns
// that sum, or 0 if there is no split. The largest come first.
static int split_length(int32_t length, int stages, int largest, int *radices) {
  if (stages == 1) {
    radices[0] = length;
    return length <= largest ? length : 0;
  }
  int best = 0;
  for (int radix = 2; radix <= largest && radix < length; radix++) {
    int rest[LINE_MAX_STAGES];
    int sum = length % radix ? 0 : split_length(length / radix, stages - 1, radix, rest);
    if (!sum || (best && radix + sum >= best)) continue;
    best = radix + sum;
    radices[0] = radix;
    for (int i = 1; i < stages; i++) radices[i] = rest[i - 1];
  }
  return best;
}

// Across lines, a block must cover whole sectors of memory.
static bool fits(const cuda_device *device, const spectrum_shape *shape, int axis) {
  int64_t bytes = axis ? 32 : stage_complex_bytes(shape->single);
  return (shape->cells[axis] + LINE_MAX_RADIX) * bytes <= device->shared_bytes &&
         shape->cells[axis] <= 8192;
}

// The size of the array while `axis` is transformed: earlier axes hold modes, and later ones cells.
static void pass_extent(const spectrum_shape *shape, int axis, int64_t *inner, int64_t *outer) {
  *inner = 1;
  for (int other = 0; other < 3; other++) {
    if (other < axis) *inner *= shape->modes[other];
    if (other > axis) *outer *= shape->cells[other];
  }
}

double pruned_cost(const cuda_device *device, const spectrum_shape *shape, int64_t vectors) {
  double seconds = 0;
  for (int axis = 0; axis < shape->dim; axis++) {
    if (!fits(device, shape, axis) || 0) return INFINITY;
    int64_t inner = 0, outer = vectors;
    pass_extent(shape, axis, &inner, &outer);
    double lines = (double)inner * (double)outer, cells = (double)shape->cells[axis];
    double bytes =
        lines * (cells + (double)shape->modes[axis]) * (double)stage_complex_bytes(shape->single);
    // A line keeps to one multiprocessor.
    double clocks = fmax(lines / device->multiprocessors, 1) * cells *
                    (shape->single ? 0.7 : 1.2 * device->double_penalty);
    seconds += CUDA_LAUNCH_SECONDS +
               hypot(bytes / device->bytes_per_second, clocks / device->clocks_per_second);
  }
  return seconds;
}

static int64_t twiddle_bytes(const spectrum_shape *shape, int axis) {
  return backend_align(shape->cells[axis] * stage_complex_bytes(shape->single));
}

int64_t pruned_table_bytes(const spectrum_shape *shape, int axis) {
  return twiddle_bytes(shape, axis) +
         backend_align(shape->cells[axis] / 2 * (int64_t)sizeof(int32_t));
}

static void fill_twiddles(const line_plan *plan, bool single, void *table) {
  int32_t entry = 0, span = plan->cells;
  for (int stage = 0; stage + 1 < plan->stages; stage++) {
    int32_t stride = span / plan->radices[stage];
    for (int output = 1; output < plan->radices[stage]; output++)
      for (int32_t turn = 0; turn < stride; turn++) {
        long double angle = -2 * M_PIl * output * turn / span,
                    parts[2] = {cosl(angle), sinl(angle)};
        for (int i = 0; i < 2; i++, entry++)
          if (single)
            ((float *)table)[entry] = (float)parts[i];
          else
            ((double *)table)[entry] = (double)parts[i];
      }
    span = stride;
  }
}

// Decimation in frequency leaves an output's digits reversed.
static void fill_finals(const line_plan *plan, int32_t *finals) {
  for (int32_t output = 0; output < plan->cells / plan->radices[plan->stages - 1]; output++) {
    finals[output] = 0;
    for (int32_t stage = 0, rest = output, stride = plan->cells; stage + 1 < plan->stages;
         stage++) {
      stride /= plan->radices[stage];
      finals[output] += rest % plan->radices[stage] * (stage ? stride : line_pitch(plan));
      rest /= plan->radices[stage];
    }
  }
}

int pruned_plan(const backend_call *call, const spectrum_shape *shape, int axis, void *memory,
                line_plan *plan) {
  *plan = (line_plan){.cells = (int32_t)shape->cells[axis],
                      .modes = (int32_t)shape->modes[axis],
                      .stages = 1,
                      .twiddles = memory,
                      .finals = (int32_t *)((char *)memory + twiddle_bytes(shape, axis))};
  // The planner's sizes have no factor above 5, and those that fit split in four at most.
  while (!split_length(plan->cells, plan->stages, LINE_MAX_RADIX, plan->radices)) plan->stages++;

  size_t bytes = (size_t)pruned_table_bytes(shape, axis);
  char *tables = calloc(1, bytes);
  if (!tables) return job_no_host_memory(call->error);
  fill_twiddles(plan, shape->single, tables);
  fill_finals(plan, (int32_t *)(tables + twiddle_bytes(shape, axis)));
  cudaError_t result = cudaMemcpyAsync(memory, tables, bytes, cudaMemcpyHostToDevice, call->stream);
  free(tables);
  return cuda_check(call, result, "copying the FFT's tables");
}

int64_t pruned_scratch_bytes(const spectrum_shape *shape, int64_t vectors) {
  if (shape->dim == 1) return 0;
  return vectors * shape->modes[0] * shape->cells[1] * shape->cells[2] *
         stage_complex_bytes(shape->single);
}

// Small blocks overlap their loads with each other's arithmetic. Across lines, a block takes
// enough for 64 bytes a row if it can; and where lines are few, they go to many blocks.
static void choose_block(const cuda_device *device, line_pass *pass) {
  int64_t line_bytes = line_shared_bytes(&pass->plan, pass->single);
  int64_t value_bytes = stage_complex_bytes(pass->single), total = pass->outer * pass->inner;
  int least = pass->inner > 1 ? (int)(32 / value_bytes) : 1;
  pass->lines = least;
  for (int more = 2 * least; more <= 128 && total / more >= 2L * device->multiprocessors;
       more *= 2) {
    bool narrow = pass->inner > 1 && more * value_bytes <= 64;
    if (more * line_bytes > (narrow ? device->shared_bytes / 2 - 1024 : 34 * 1024)) break;
    pass->lines = more;
  }
  // Enough threads for the first stage, in as few equal rounds as possible.
  int items = pass->plan.cells / pass->plan.radices[0] * pass->lines;
  int unit = pass->lines > 32 ? pass->lines : 32, rounds = (items + 511) / 512;
  pass->threads = ((items + rounds - 1) / rounds + unit - 1) / unit * unit;
}

int pruned_run(const backend_call *call, const spectrum_shape *shape, const line_plan plans[3],
               bool analysing, const stage_arguments *arguments) {
  const cuda_device *device = call->device;
  // Axis a takes the array from stop a to stop a + 1, or back.
  void *stops[4] = {arguments->grid, arguments->scratch, arguments->grid};
  stops[shape->dim] = arguments->values;
  cudaError_t result = cudaSuccess;
  for (int step = 0; step < shape->dim && !result; step++) {
    int axis = analysing ? step : shape->dim - 1 - step;
    line_pass pass = {.plan = plans[axis],
                      .single = shape->single,
                      .analysing = analysing,
                      .fft_order = arguments->fft_order,
                      .sign = arguments->sign,
                      .outer = arguments->vectors,
                      .shared_limit = device->shared_bytes,
                      .input = stops[axis + !analysing],
                      .output = stops[axis + analysing]};
    pass_extent(shape, axis, &pass.inner, &pass.outer);
    choose_block(device, &pass);
    result = lines_transform(&pass, call->stream);
  }
  return cuda_check(call, result, "running the FFT");
}
