// FFTW's real inverse already ignores what is not Hermitian, so this only copies and scales.
#include "core/cpu/fft/copy.h"

#include "core/base/fp16.h"
#include "core/cpu/runtime/device.h"
#include "core/cpu/runtime/threads.h"

// Few enough that each component's turn finds the points in cache.
enum { TASK_POINTS = 2048 };

// Real numbers, or one part of complex ones.
typedef struct reals {
  char *data;
  nufft_type type;
  int64_t step; // in reals
} reals;

static inline float read_single(reals from, int64_t i) {
  if (from.type == NUFFT_FLOAT32) return ((const float *)from.data)[i * from.step];
  uint16_t bits = ((const uint16_t *)from.data)[i * from.step];
  return from.type == NUFFT_FLOAT16 ? fp16_widen(bits) : bfloat_widen(bits);
}

static void copy_reals(reals from, reals to, int64_t count, double scale) {
  if (to.type == NUFFT_FLOAT64)
    for (int64_t i = 0; i < count; i++)
      ((double *)to.data)[i * to.step] = ((const double *)from.data)[i * from.step] * scale;
  else if (to.type == NUFFT_FLOAT32)
    for (int64_t i = 0; i < count; i++)
      ((float *)to.data)[i * to.step] = read_single(from, i) * (float)scale;
  else
    for (int64_t i = 0; i < count; i++)
      ((uint16_t *)to.data)[i * to.step] = to.type == NUFFT_FLOAT16
                                               ? fp16_narrow(read_single(from, i) * (float)scale)
                                               : bfloat_narrow(read_single(from, i) * (float)scale);
}

static reals reals_at(const fft_side *side, int64_t row, int64_t point, int64_t component) {
  const grid_view *view = &side->view;
  nufft_type type = element_part(view->element);
  int64_t offset =
      row * view->batch_stride + point * view->element_stride + component * side->component_stride;
  return (reals){(char *)view->data + offset * element_bytes(view->element), type,
                 view->element_stride * (type == view->element ? 1 : 2)};
}

static void copy_points(reals from, reals to, int64_t count, bool complex, double scale) {
  if (complex && from.step == 2 && to.step == 2) {
    from.step = to.step = 1;
    copy_reals(from, to, 2 * count, scale);
    return;
  }
  copy_reals(from, to, count, scale);
  from.data += element_bytes(from.type);
  to.data += element_bytes(to.type);
  if (complex) copy_reals(from, to, count, scale);
}

static void copy_task(const void *context, int64_t task, int worker) {
  (void)worker;
  const fft_copy *copy = context;
  bool complex = element_part(copy->to.view.element) != copy->to.view.element;
  int64_t end = smaller((task + 1) * TASK_POINTS, copy->rows * copy->points);
  for (int64_t index = task * TASK_POINTS, count; index < end; index += count) {
    int64_t row = index / copy->points, point = index % copy->points;
    count = smaller(end - index, copy->points - point);
    for (int64_t component = 0; component < copy->components; component++)
      copy_points(reals_at(&copy->from, row, point, component),
                  reals_at(&copy->to, row, point, component), count, complex, copy->scale);
  }
}

int fft_cpu_copy(const backend_call *call, const fft_copy *given) {
  const cpu_device *device = call->device;
  fft_copy copy = *given;
  if (fft_side_is_packed(&copy, &copy.from) && fft_side_is_packed(&copy, &copy.to)) {
    copy.points *= copy.components;
    copy.components = copy.from.view.element_stride = copy.to.view.element_stride = 1;
  }
  int64_t points = copy.rows * copy.points, tasks = divide_up(points, TASK_POINTS);
  int workers = threads_workers(device->threads, tasks, 1e-9 * (double)(points * copy.components));
  threads_run(workers, tasks, copy_task, &copy);
  return NUFFT_OK;
}
