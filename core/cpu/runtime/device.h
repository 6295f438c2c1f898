// What the CPU back end knows of the machine. Once a device is open, only its memory store changes.
#ifndef NUFFT_CORE_CPU_RUNTIME_DEVICE_H
#define NUFFT_CORE_CPU_RUNTIME_DEVICE_H

#include "core/cpu/runtime/memory.h"
#include "core/engine/backend.h"

typedef struct cpu_device {
  bool avx2; // with FMA
  int threads;
  memory_store memory;
} cpu_device;

#endif
