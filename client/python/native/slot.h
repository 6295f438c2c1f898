// The home of a plan, which Python's threads and XLA's share. A compiled program names a plan by
// its slot's number. Slots are used again, so that a new plan needs no new program, and are never
// freed. Nothing here needs the GIL, and a thread must not hold it while it waits for a slot.
#ifndef NUFFT_PYTHON_SLOT_H
#define NUFFT_PYTHON_SLOT_H

#include "client/python/native/problem.h"

#include <pthread.h>

typedef enum slot_verb { SLOT_EXECUTE, SLOT_ADJOINT, SLOT_NORMAL } slot_verb;

typedef struct slot {
  struct slot *next_free;
  int64_t number;
  pthread_mutex_t mutex; // over the rest, and held during each call on the plan
  int64_t serial;        // differs for each plan; 0 while there is none
  void *plan;
  int type, dim, single;
  long long c_bytes, f_bytes; // what execute takes; -1 while the plan has no points
  _Atomic uint64_t xla_gpus;  // a bit for each GPU on which XLA has queued the plan's work
} slot;

// NULL if there is no memory.
slot *slot_take(void);

// Makes the plan, and returns libnufft's status.
int slot_fill(slot *slot, const problem *problem);

// Destroys the plan, if there is one.
void slot_give_back(slot *slot);

// NULL if there is no such slot.
slot *slot_find(int64_t number);

// The rest need the mutex, and a plan.

void slot_set_stream(slot *slot, void *stream);

static inline bool slot_reads_c(const slot *slot, slot_verb verb) {
  return verb != SLOT_NORMAL && (slot->type == 2) == (verb == SLOT_ADJOINT);
}

// A tolerance below the floor was reported when the plan was made, so this returns 0 for it.
int slot_run(slot *slot, slot_verb verb, void *input, void *output, void *stream);

#endif
