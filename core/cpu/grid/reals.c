#include "core/cpu/grid/reals.h"

#include "core/cpu/runtime/threads.h"

#include <string.h>

enum { TASK_BYTES = 64 << 10 };

// A large value has the top two bits of its exponent set. Unlike a comparison, that test vectorises
// on any processor.
bool reals_have_large(const void *data, int64_t bytes, bool single) {
  uint64_t found = 0, word = 0;
  for (int64_t i = 0; i < bytes / 8; i++) {
    memcpy(&word, (const char *)data + 8 * i, 8);
    found |= word & word << 1;
  }
  if (bytes % 8) {
    uint32_t last = 0;
    memcpy(&last, (const char *)data + bytes - 4, 4);
    found |= last & last << 1;
  }
  return (found >> 62 | (single ? found >> 30 : 0)) & 1;
}

typedef struct search {
  const char *data;
  int64_t bytes;
  bool single;
  _Atomic bool *found;
} search;

static void search_part(const void *context, int64_t task, int worker) {
  (void)worker;
  const search *whole = context;
  int64_t start = task * TASK_BYTES;
  if (reals_have_large(whole->data + start, smaller(TASK_BYTES, whole->bytes - start),
                       whole->single))
    *whole->found = true;
}

bool reals_search_large(const cpu_device *device, const void *data, int64_t bytes, bool single) {
  _Atomic bool found = false;
  int64_t tasks = divide_up(bytes, TASK_BYTES);
  threads_run(threads_workers(device->threads, tasks, 1e-10 * (double)bytes), tasks, search_part,
              &(search){data, bytes, single, &found});
  return found;
}

void reals_scale(void *data, int64_t bytes, bool single, double factor) {
  if (single)
    for (int64_t i = 0; i < bytes / 4; i++) ((float *)data)[i] *= (float)factor;
  else
    for (int64_t i = 0; i < bytes / 8; i++) ((double *)data)[i] *= factor;
}
