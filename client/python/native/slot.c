#include "client/python/native/slot.h"

#include "core/base/fork_lock.h"

#include <stdlib.h>

FORK_LOCK_WITH(table, enter_child) // held only for moments
static slot **table, *first_free;
static int64_t count, capacity, last_serial;

// A child has none of the threads that held the slots.
static void enter_child(void) {
  for (int64_t i = 0; i < count; i++) pthread_mutex_init(&table[i]->mutex, NULL);
  unlock_table();
}

static slot *add_slot(void) {
  if (count == capacity) {
    slot **larger = realloc(table, (size_t)(2 * capacity + 8) * sizeof(slot *));
    if (!larger) return NULL;
    table = larger;
    capacity = 2 * capacity + 8;
  }
  slot *made = malloc(sizeof *made);
  if (!made) return NULL;
  *made = (slot){.number = count, .mutex = PTHREAD_MUTEX_INITIALIZER};
  return table[count++] = made;
}

slot *slot_take(void) {
  lock_table();
  slot *taken = first_free ? first_free : add_slot();
  if (first_free) first_free = first_free->next_free;
  if (taken) taken->serial = ++last_serial;
  unlock_table();
  return taken;
}

void slot_give_back(slot *slot) {
  pthread_mutex_lock(&slot->mutex);
  slot->serial = 0;
  slot->xla_gpus = 0;
  slot_unbind(slot);
  pthread_mutex_unlock(&slot->mutex);
  lock_table();
  slot->next_free = first_free;
  first_free = slot;
  unlock_table();
}

slot *slot_find(int64_t number) {
  lock_table();
  slot *found = number >= 0 && number < count ? table[number] : NULL;
  unlock_table();
  return found;
}

void slot_unbind(slot *slot) {
  // Emptied first, or a child forked in the meantime would free it a second time.
  nufft_handle bound = slot->bound;
  slot->bound = NULL;
  nufft_release(bound);
}

const char *slot_unfit(const slot *slot, int verb) {
  if (!slot || !slot->serial) return "the plan is closed";
  if (slot->bound || verb == NUFFT_BIND) return NULL;
  return "the plan has no points; setpts must succeed first";
}
