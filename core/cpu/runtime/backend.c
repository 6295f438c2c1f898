// The CPU as a device: host memory, and streams that finish each call before it returns.
#include "core/cpu/nufft/cost.h"
#include "core/cpu/nufft/half_spectrum.h"
#include "core/cpu/nufft/periods.h"
#include "core/cpu/nufft/points.h"
#include "core/cpu/nufft/ragged.h"
#include "core/cpu/nufft/spectrum.h"
#include "core/cpu/nufft/vectors.h"
#include "core/cpu/runtime/threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *choose_routines(cpu_device *device, bool baseline) {
#ifdef __x86_64__
  if (!baseline && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    device->routines[0] = &cpu_routines_double_avx2;
    device->routines[1] = &cpu_routines_float_avx2;
    return "AVX2";
  }
#endif
  (void)baseline;
  device->routines[0] = &cpu_routines_double_baseline;
  device->routines[1] = &cpu_routines_float_baseline;
  return "128-bit vectors";
}

static int cpu_open(int ordinal, void **opened, backend_info *info, error_record *error) {
  (void)ordinal;
  const char *choice = getenv("NUFFT_CPU_INSTRUCTIONS");
  bool baseline = choice && *choice;
  if (baseline && strcmp(choice, "baseline") != 0)
    return error_raise(error, NUFFT_ERROR_ARGUMENT,
                       "NUFFT_CPU_INSTRUCTIONS is set, and its only value is \"baseline\"");
  cpu_device *device = calloc(1, sizeof *device);
  if (!device) return error_no_host_memory(error);
  const char *instructions = choose_routines(device, baseline);
  device->threads = threads_available();
  (void)snprintf(info->description, sizeof info->description, "CPU, %d thread%s, %s",
                 device->threads, device->threads == 1 ? "" : "s", instructions);
  info->memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  *opened = device;
  return NUFFT_OK;
}

static void cpu_close(void *opened) {
  cpu_device *device = opened;
  memory_drop_spares(&device->memory);
  free(device);
}

static int cpu_enter(void *device) {
  (void)device;
  return 0;
}

static void cpu_leave(void *device, int entered) {
  (void)device;
  (void)entered;
}

static int cpu_allocate(const backend_call *call, int64_t bytes, void **memory) {
  cpu_device *device = call->device;
  *memory = memory_allocate(&device->memory, bytes);
  if (*memory) return NUFFT_OK;
  return error_raise(call->error, NUFFT_ERROR_MEMORY, "the system refused %s of memory",
                     format_bytes((double)bytes).text);
}

static void cpu_release(const backend_call *call, void *memory, int64_t bytes) {
  cpu_device *device = call->device;
  memory_release(&device->memory, memory, bytes);
}

static int cpu_copy(const backend_call *call, void *to, const void *from, int64_t bytes) {
  (void)call;
  if (bytes > 0) memmove(to, from, bytes);
  return NUFFT_OK;
}

static int cpu_clear(const backend_call *call, void *memory, int64_t bytes) {
  (void)call;
  if (bytes > 0) memset(memory, 0, bytes);
  return NUFFT_OK;
}

static void cpu_trim(const backend_call *call) {
  cpu_device *device = call->device;
  memory_drop_spares(&device->memory);
}

static int cpu_stream_create(const backend_call *call, bool urgent, void **stream) {
  (void)call;
  (void)urgent;
  *stream = NULL;
  return NUFFT_OK;
}

static void cpu_stream_destroy(const backend_call *call) { (void)call; }

static int cpu_stream_wait(const backend_call *call) {
  (void)call;
  return NUFFT_OK;
}

// About a last-level cache, so that a slice's grids are still there when the FFT reads them.
static int64_t cpu_slice_vectors(const void *device, int64_t bytes_each) {
  (void)device;
  return ((int64_t)24 << 20) / bytes_each;
}

// Costs are those of one core, so the planner's choice does not depend on the number of threads.
static double cpu_points_cost(const void *device, const points_shape *shape) {
  (void)device;
  return cost_points(shape);
}

static double cpu_spectrum_cost(const void *device, const spectrum_shape *shape, int64_t vectors) {
  (void)device;
  return (double)vectors * cost_spectrum(shape);
}

const nufft_stages cpu_nufft_stages = {
    .points_cost = cpu_points_cost,
    .spectrum_cost = cpu_spectrum_cost,
    .slice_vectors = cpu_slice_vectors,
    .points_measure = cpu_points_measure,
    .points_create = cpu_points_create,
    .points_destroy = cpu_points_destroy,
    .points_method = cpu_points_method,
    .points_scratch = cpu_points_scratch,
    .spread = cpu_spread,
    .interpolate = cpu_interpolate,
    .spectrum_create = cpu_spectrum_create,
    .spectrum_destroy = cpu_spectrum_destroy,
    .spectrum_method = cpu_spectrum_method,
    .spectrum_prepare = cpu_spectrum_prepare,
    .analyse = cpu_analyse,
    .synthesise = cpu_synthesise,
    .periods = cpu_periods,
    .vectors = &cpu_vector_stages,
    .ragged = &cpu_ragged_stages,
    .half_spectrum = cpu_half_spectrum,
};

#define DECLARE_STAGES(NAME, name) extern const struct name##_stages cpu_##name##_stages;
#define STAGES(NAME, name) .name = &cpu_##name##_stages,
JOB_OPERATORS(DECLARE_STAGES)

const backend cpu_backend = {.host_memory = true,
                             .open = cpu_open,
                             .close = cpu_close,
                             .enter = cpu_enter,
                             .leave = cpu_leave,
                             .allocate = cpu_allocate,
                             .release = cpu_release,
                             .copy = cpu_copy,
                             .clear = cpu_clear,
                             .trim = cpu_trim,
                             .stream_create = cpu_stream_create,
                             .stream_destroy = cpu_stream_destroy,
                             .stream_wait = cpu_stream_wait,
                             JOB_OPERATORS(STAGES)};
