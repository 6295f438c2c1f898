// The clock that every layer times its work with. Any thread may read it.
#ifndef NUFFT_CORE_BASE_CLOCK_H
#define NUFFT_CORE_BASE_CLOCK_H

#include <time.h>

// Seconds from an arbitrary start; never runs backwards.
static inline double clock_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
