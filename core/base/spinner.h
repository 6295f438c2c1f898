// Waits briefly without sleeping, which saves a wake-up. One thread at a time may use a spinner.
#ifndef NUFFT_CORE_BASE_SPINNER_H
#define NUFFT_CORE_BASE_SPINNER_H

#include "core/base/clock.h"

#include <sched.h>
#include <stdbool.h>

// It starts as zeros.
typedef struct spinner {
  double end, rests_until;
} spinner;

// False if the thread should go straight to sleep.
static inline bool spinner_start(spinner *spinner, double seconds) {
  double now = clock_seconds();
  spinner->end = now + seconds;
  return now >= spinner->rests_until;
}

// One turn; false when the time is up. On a busy host a thread that yields loses its core for a
// whole time slice, while one that sleeps gets it straight back. So after such a loss the spinner
// rests, for long enough that losses take a hundredth of its time.
static inline bool spinner_turn(spinner *spinner) {
  double before = clock_seconds();
  sched_yield();
  double now = clock_seconds(), lost = now - before;
  if (lost > 1e-3) spinner->rests_until = now + 100 * (lost < 0.02 ? lost : 0.02);
  return now < spinner->end;
}

#endif
