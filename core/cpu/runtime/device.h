// What the CPU back end knows of the machine. Once a device is open, only its memory store changes.
#ifndef NUFFT_CORE_CPU_RUNTIME_DEVICE_H
#define NUFFT_CORE_CPU_RUNTIME_DEVICE_H

#include "core/cpu/runtime/memory.h"
#include "core/engine/backend.h"

// Each has all those before it. AVX2 comes with FMA, and AVX-512 with its DQ and VL parts.
typedef enum cpu_instructions { CPU_BASELINE, CPU_AVX2, CPU_AVX512 } cpu_instructions;

typedef struct cpu_device {
  cpu_instructions instructions;
  int threads;
  memory_store memory;
} cpu_device;

// The reals in one SIMD vector.
static inline int cpu_lanes(const cpu_device *device, bool single) {
  return (single ? 4 : 2) << device->instructions;
}

#endif
