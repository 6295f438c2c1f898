// The engine's functions, loaded on demand from the libnufft_core.so beside this library. They stay
// loaded until the process ends, and any thread may ask for them.
#ifndef NUFFT_CLIENT_LIB_EMBEDDED_CORE_LIBRARY_H
#define NUFFT_CLIENT_LIB_EMBEDDED_CORE_LIBRARY_H

#include "core/engine/engine.h"

// Each is a function's name without "nufft_".
#define CORE_LIBRARY_FUNCTIONS(X)                                                                  \
  X(engine_open)                                                                                   \
  X(core_engine_destroy)                                                                           \
  X(engine_is_lost)                                                                                \
  X(core_engine_status)                                                                            \
  X(engine_stream_create)                                                                          \
  X(engine_stream_wait)                                                                            \
  X(engine_copy)                                                                                   \
  X(state_destroy)                                                                                 \
  X(task_create) X(task_phase) X(task_step) X(task_progress) X(task_take_state) X(task_destroy)

typedef struct core_library {
#define CORE_LIBRARY_FIELD(name) __typeof__(nufft_##name) *(name);
  CORE_LIBRARY_FUNCTIONS(CORE_LIBRARY_FIELD)
} core_library;

int core_library_load(const core_library **library, error_record *error);

#endif
