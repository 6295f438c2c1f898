#include "client/python/native/slot.h"

#include "core/base/fork_lock.h"

#include <stdlib.h>

FORK_LOCK_WITH(table, enter_child) // held only for moments
static slot **table, *first_free;
static int64_t count, capacity;
static _Atomic int64_t last_serial;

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
  unlock_table();
  return taken;
}

int slot_fill(slot *slot, const problem *problem) {
  const struct problem *p = problem;
  nufft_plan in_double = NULL;
  nufftf_plan in_single = NULL;
  int status = p->single ? nufftf_makeplan(p->type, p->dim, p->sizes, p->sign, p->vectors,
                                           (float)p->eps, &in_single, &p->opts)
                         : nufft_makeplan(p->type, p->dim, p->sizes, p->sign, p->vectors, p->eps,
                                          &in_double, &p->opts);
  pthread_mutex_lock(&slot->mutex);
  slot->plan = p->single ? (void *)in_single : (void *)in_double;
  slot->serial = slot->plan ? ++last_serial : 0;
  slot->type = p->type, slot->dim = p->dim, slot->single = p->single;
  slot->c_bytes = slot->f_bytes = -1;
  slot->xla_gpus = 0;
  pthread_mutex_unlock(&slot->mutex);
  return status;
}

void slot_give_back(slot *slot) {
  pthread_mutex_lock(&slot->mutex);
  void *plan = slot->plan;
  slot->plan = NULL;
  slot->serial = 0;
  pthread_mutex_unlock(&slot->mutex);
  slot->single ? nufftf_destroy(plan) : nufft_destroy(plan);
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

void slot_set_stream(slot *slot, void *stream) {
  slot->single ? nufftf_set_stream(slot->plan, stream) : nufft_set_stream(slot->plan, stream);
}

static int run(const slot *slot, slot_verb verb, void *input, void *output) {
  void *plan = slot->plan;
  if (verb == SLOT_NORMAL)
    return slot->single ? nufftf_normal(plan, input, output) : nufft_normal(plan, input, output);
  bool reads_c = slot_reads_c(slot, verb);
  void *c = reads_c ? input : output, *f = reads_c ? output : input;
  if (slot->single)
    return (verb == SLOT_ADJOINT ? nufftf_execute_adjoint : nufftf_execute)(plan, c, f);
  return (verb == SLOT_ADJOINT ? nufft_execute_adjoint : nufft_execute)(plan, c, f);
}

int slot_run(slot *slot, slot_verb verb, void *input, void *output, void *stream) {
  slot_set_stream(slot, stream);
  int status = run(slot, verb, input, output);
  return status == NUFFT_WARNING_TOLERANCE ? NUFFT_OK : status;
}
