// The FFTs on the CPU, one axis at a time. FFTW only ever sees a block of contiguous lines, where
// its unmeasured plans are good. Threads share out the blocks.
#include "core/cpu/fft/copy.h"
#include "core/cpu/grid/reals.h"
#include "core/cpu/runtime/device.h"
#include "core/cpu/runtime/fftw_lines.h"
#include "core/cpu/runtime/threads.h"

#include <stdlib.h>
#include <string.h>

enum {
  BLOCK_BYTES = 32 << 10, // of short lines
  STRIP_BYTES = 256,      // of each row, that a block of columns reads if it can
  LARGEST_STRIP_BYTES = 1 << 20,
  MOST_LINES = BLOCK_BYTES / 8, // in a block
};

// The lines along one axis. `stride` of them are interleaved, and the next as many come after.
typedef struct axis_plan {
  line_fft lines; // one block
  int64_t stride, total;
  void *plans[2]; // by `inverse`
} axis_plan;

typedef struct fft_plan {
  int dim;
  axis_plan axes[3];
} fft_plan;

typedef struct pass {
  const axis_plan *axis;
  bool inverse;
  char *input, *output, *buffers;
  double scale;       // of the output
  bool divides_lines; // by their length, in place of that
} pass;

static int64_t buffer_bytes(const axis_plan *axis) {
  return backend_align(axis->lines.count * line_fft_bytes(&axis->lines, true));
}

static int count_workers(const cpu_device *device, const axis_plan *axis) {
  return threads_workers(device->threads, divide_up(axis->total, axis->lines.count),
                         3e-9 * (double)(axis->total * axis->lines.length));
}

// Inlined, so that a constant size becomes a plain load and store.
static inline void move_columns(char *stored, int64_t stride, char *buffered, int64_t length,
                                int64_t count, int64_t bytes, bool storing) {
  for (int64_t row = 0; row < length; row++)
    for (int64_t i = 0; i < count; i++) {
      char *a = stored + (row * stride + i) * bytes, *b = buffered + (i * length + row) * bytes;
      memcpy(storing ? a : b, storing ? b : a, bytes);
    }
}

// Between a buffer and `count` lines of the pass's input or output, from number `first`.
static void move_lines(const pass *pass, int64_t first, int64_t count, char *buffer, bool storing) {
  const line_fft *lines = &pass->axis->lines;
  bool spectrum = storing != pass->inverse;
  char *array = storing ? pass->output : pass->input;
  int64_t stride = pass->axis->stride, line_bytes = line_fft_bytes(lines, spectrum);
  if (stride == 1) {
    char *stored = array + first * line_bytes;
    memcpy(storing ? stored : buffer, storing ? buffer : stored, count * line_bytes);
    return;
  }
  int64_t bytes = (lines->single ? 4 : 8) * (lines->real && !spectrum ? 1 : 2);
  for (int64_t line = first, run; line < first + count; line += run, buffer += run * line_bytes) {
    int64_t column = line % stride;
    char *stored = array + (line - column) * line_bytes + column * bytes;
    run = smaller(first + count - line, stride - column);
    if (bytes == 4)
      move_columns(stored, stride, buffer, line_bytes / 4, run, 4, storing);
    else if (bytes == 8)
      move_columns(stored, stride, buffer, line_bytes / 8, run, 8, storing);
    else
      move_columns(stored, stride, buffer, line_bytes / 16, run, 16, storing);
  }
}

// Divides each line by its length: first if it has a large value, and otherwise last.
static void run_and_divide(const pass *pass, char *from, char *to) {
  const line_fft *lines = &pass->axis->lines;
  int64_t from_bytes = line_fft_bytes(lines, pass->inverse);
  int64_t to_bytes = line_fft_bytes(lines, !pass->inverse), count = lines->count;
  double factor = 1 / (double)lines->length;
  bool large[MOST_LINES];
  for (int64_t i = 0; i < count; i++) {
    large[i] = reals_have_large(from + i * from_bytes, from_bytes, lines->single);
    if (large[i]) reals_scale(from + i * from_bytes, from_bytes, lines->single, factor);
  }
  line_fft_run(lines, pass->axis->plans[pass->inverse], pass->inverse, from, to);
  for (int64_t i = 0; i < count; i++)
    if (!large[i]) reals_scale(to + i * to_bytes, to_bytes, lines->single, factor);
}

static void run_block(const void *context, int64_t block, int worker) {
  const pass *pass = context;
  const axis_plan *axis = pass->axis;
  int64_t first = block * axis->lines.count,
          count = smaller(axis->lines.count, axis->total - first);
  int64_t from_bytes = line_fft_bytes(&axis->lines, pass->inverse);
  int64_t to_bytes = line_fft_bytes(&axis->lines, !pass->inverse);
  char *from = pass->input + first * from_bytes, *to = pass->output + first * to_bytes;
  char *buffer = pass->buffers + 2 * buffer_bytes(axis) * worker;
  bool whole = axis->stride == 1 && count == axis->lines.count;
  if (!whole || !line_fft_can_use(from) || from == to || pass->divides_lines) {
    from = buffer;
    move_lines(pass, first, count, from, false);
    memset(from + count * from_bytes, 0, (axis->lines.count - count) * from_bytes);
  }
  bool buffered = !whole || !line_fft_can_use(to);
  if (buffered) to = buffer + buffer_bytes(axis);
  if (pass->divides_lines)
    run_and_divide(pass, from, to);
  else
    line_fft_run(&axis->lines, axis->plans[pass->inverse], pass->inverse, from, to);
  if (pass->scale != 1) reals_scale(to, count * to_bytes, axis->lines.single, pass->scale);
  if (buffered) move_lines(pass, first, count, to, true);
}

// A real axis comes first going forward, and last coming back.
static int run_axes(const backend_call *call, const fft_plan *plan, pass given) {
  bool real_last = given.inverse && plan->axes[plan->dim - 1].lines.real;
  for (int i = 0; i < plan->dim; i++) {
    pass pass = given;
    const axis_plan *axis = pass.axis = &plan->axes[real_last ? i : plan->dim - 1 - i];
    if (i < plan->dim - 1) pass.scale = 1;
    if (i < plan->dim - 1 && real_last) pass.output = pass.input;
    int status = line_fft_run_tasks(call, count_workers(call->device, axis),
                                    divide_up(axis->total, axis->lines.count), run_block, &pass);
    if (status) return status;
    given.input = pass.output;
  }
  return NUFFT_OK;
}

static int run(const backend_call *call, void *plan, bool inverse, void *input, void *output,
               void *scratch) {
  return run_axes(call, plan, (pass){NULL, inverse, input, output, scratch, .scale = 1});
}

// Ordinary values are divided once, at the end.
static int run_normalized(const backend_call *call, void *opened, bool inverse, void *input,
                          void *output, void *scratch) {
  const fft_plan *plan = opened;
  const axis_plan *last = &plan->axes[plan->dim - 1];
  bool large = reals_search_large(
      call->device, input, last->total * line_fft_bytes(&last->lines, inverse), last->lines.single);
  double points = 1;
  for (int axis = 0; axis < plan->dim; axis++) points *= (double)plan->axes[axis].lines.length;
  return run_axes(call, plan,
                  (pass){NULL, inverse, input, output, scratch, large ? 1 : 1 / points, large});
}

static void destroy(const backend_call *call, void *opened) {
  (void)call;
  fft_plan *plan = opened;
  for (int axis = 0; axis < plan->dim; axis++)
    for (int inverse = 0; inverse < 2; inverse++)
      line_fft_destroy(&plan->axes[axis].lines, plan->axes[axis].plans[inverse]);
  free(plan);
}

static axis_plan describe_axis(const fft_shape *shape, int index) {
  axis_plan axis = {.lines = {.single = shape->element == NUFFT_COMPLEX64,
                              .real = shape->real && index == shape->dim - 1,
                              .length = shape->sizes[index]},
                    .stride = shape->interleaved,
                    .total =
                        shape->count * fft_points(shape, true) / fft_spectrum_size(shape, index)};
  for (int later = index + 1; later < shape->dim; later++)
    axis.stride *= fft_spectrum_size(shape, later);
  int64_t line_bytes = line_fft_bytes(&axis.lines, true);
  int64_t columns = smaller(STRIP_BYTES / element_bytes(shape->element), axis.stride);
  int64_t count =
      larger(BLOCK_BYTES / line_bytes, smaller(columns, LARGEST_STRIP_BYTES / line_bytes));
  axis.lines.count = smaller(larger(count, 1), axis.total);
  return axis;
}

static int64_t table_bytes(const fft_shape *shape) {
  int64_t bytes = 0;
  for (int axis = 0; axis < shape->dim; axis++)
    bytes += line_fft_prime_bytes(shape->sizes[axis], shape->element == NUFFT_COMPLEX64);
  return bytes;
}

static int create(const backend_call *call, const fft_shape *shape, void **made) {
  fft_plan *plan = calloc(1, sizeof *plan);
  if (!plan) return error_no_host_memory(call->error);
  int status = NUFFT_OK;
  while (plan->dim < shape->dim && !status) {
    axis_plan *axis = &plan->axes[plan->dim];
    *axis = describe_axis(shape, plan->dim++);
    for (int inverse = 0; inverse < 2 && !status; inverse++)
      status = line_fft_plan(call, &axis->lines, inverse, &axis->plans[inverse]);
  }
  if (status)
    destroy(call, plan);
  else
    *made = plan;
  return status;
}

static int prepare(const backend_call *call, void *opened, bool inverse, int64_t *scratch_bytes) {
  (void)inverse;
  const fft_plan *plan = opened;
  *scratch_bytes = 0;
  for (const axis_plan *axis = plan->axes; axis < plan->axes + plan->dim; axis++)
    *scratch_bytes =
        larger(*scratch_bytes, 2 * buffer_bytes(axis) * count_workers(call->device, axis));
  return NUFFT_OK;
}

static bool takes(const void *device, nufft_type element) {
  (void)device;
  return element == NUFFT_COMPLEX64 || element == NUFFT_COMPLEX128;
}

static bool interleaves(const fft_shape *shape) {
  (void)shape;
  return true;
}

const fft_stages cpu_fft_stages = {.library = "FFTW",
                                   .takes = takes,
                                   .interleaves = interleaves,
                                   .table_bytes = table_bytes,
                                   .create = create,
                                   .destroy = destroy,
                                   .prepare = prepare,
                                   .run = run,
                                   .run_normalized = run_normalized,
                                   .copy = fft_cpu_copy};
