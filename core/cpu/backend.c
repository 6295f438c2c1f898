// The CPU as a device: host memory, and streams that finish each call before it returns.
#include "core/cpu/runtime/device.h"
#include "core/cpu/runtime/memory_limit.h"
#include "core/cpu/runtime/threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
  const char *name, *description;
} instruction_sets[] = {[CPU_BASELINE] = {"baseline", "128-bit vectors"},
                        [CPU_AVX2] = {"avx2", "AVX2"},
                        [CPU_AVX512] = {"avx512", "AVX-512"}};

static cpu_instructions supported_instructions(void) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) return CPU_AVX512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return CPU_AVX2;
#endif
  return CPU_BASELINE;
}

static int choose_instructions(cpu_instructions *chosen, error_record *error) {
  const char *most = getenv("NUFFT_CPU_INSTRUCTIONS");
  *chosen = supported_instructions();
  if (!most || !*most) return NUFFT_OK;
  for (cpu_instructions set = CPU_BASELINE; set <= CPU_AVX512; set++) {
    if (strcmp(most, instruction_sets[set].name) != 0) continue;
    if (set < *chosen) *chosen = set;
    return NUFFT_OK;
  }
  return error_raise(error, NUFFT_ERROR_ARGUMENT,
                     "NUFFT_CPU_INSTRUCTIONS must be \"baseline\", \"avx2\" or \"avx512\"");
}

static int cpu_open(int ordinal, void **opened, backend_info *info, error_record *error) {
  (void)ordinal;
  cpu_instructions instructions = CPU_BASELINE;
  int status = choose_instructions(&instructions, error);
  if (status) return status;
  cpu_device *device = calloc(1, sizeof *device);
  if (!device) return error_no_host_memory(error);
  device->instructions = instructions;
  device->threads = threads_available();
  (void)snprintf(info->description, sizeof info->description, "CPU, %d thread%s, %s",
                 device->threads, device->threads == 1 ? "" : "s",
                 instruction_sets[instructions].description);
  info->memory_bytes = memory_limit_of_process();
  // Spare blocks would use up addresses that FFTW or the host program may need.
  device->memory.keeps_none = memory_limit_on_addresses() < INT64_MAX;
  *opened = device;
  return NUFFT_OK;
}

static void cpu_close(void *opened) {
  cpu_device *device = opened;
  memory_drop_spares(&device->memory);
  free(device);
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

#define DECLARE_STAGES(NAME, name) extern const struct name##_stages cpu_##name##_stages;
#define STAGES(NAME, name) .name = &cpu_##name##_stages,
JOB_OPERATORS(DECLARE_STAGES)
extern const struct vector_stages cpu_vector_stages;

const backend cpu_backend = {.host_memory = true,
                             .open = cpu_open,
                             .close = cpu_close,
                             .allocate = cpu_allocate,
                             .release = cpu_release,
                             .copy = cpu_copy,
                             .clear = cpu_clear,
                             .trim = cpu_trim,
                             .stream_create = cpu_stream_create,
                             .stream_destroy = cpu_stream_destroy,
                             .stream_wait = cpu_stream_wait,
                             .vectors = &cpu_vector_stages,
                             JOB_OPERATORS(STAGES)};
