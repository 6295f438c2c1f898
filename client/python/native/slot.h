// The home of a plan, which Python's threads and XLA's share. A compiled program names a plan by
// its slot's number. Slots are used again, so that a new plan needs no new program, and are never
// freed. Nothing here needs the GIL, and a thread must not hold it while it waits for a slot.
#ifndef NUFFT_PYTHON_SLOT_H
#define NUFFT_PYTHON_SLOT_H

#include <nufft.h>
#include <pthread.h>

typedef struct slot {
  struct slot *next_free;
  int64_t number;
  pthread_mutex_t mutex;     // over `bound`, and held during each call on it
  nufft_handle bound;        // NULL until a bind job has succeeded
  _Atomic int64_t serial;    // differs for each plan; 0 while there is none
  _Atomic uint64_t xla_gpus; // a bit for each GPU on which XLA has queued the plan's work
} slot;

// NULL if there is no memory.
slot *slot_take(void);
void slot_give_back(slot *slot);

// NULL if there is no such slot.
slot *slot_find(int64_t number);

// Frees what is bound. Needs the mutex.
void slot_unbind(slot *slot);

// Why the slot, which may be NULL, cannot take a job with this verb; else NULL.
const char *slot_unfit(const slot *slot, int verb);

#endif
