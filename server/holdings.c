#include "server/holdings.h"

#include <search.h>
#include <stdlib.h>

static void collect(work *work) {
  holding *disposed = work->owner;
  disposed->service->disposals--;
  upkeep_note_activity(disposed->service);
  free(disposed);
}

int holding_create(const holding *pattern, size_t block_bytes, void **block, error_record *error) {
  int status = user_check(pattern->service, pattern->user, pattern->quota, pattern->charge, error);
  if (status) return status;
  holding *made = *block = calloc(1, block_bytes);
  if (!made) return error_no_host_memory(error);
  *made = *pattern;
  made->disposal.account = &made->service->own_account;
  made->disposal.collect = collect;
  made->disposal.owner = made;
  made->holders = 1;
  made->user->used[made->quota] += made->charge;
  return NUFFT_OK;
}

void holding_drop(holding *holding) {
  if (!holding || --holding->holders > 0) return;
  holding->user->used[holding->quota] -= holding->charge;
  holding->service->disposals++;
  scheduler_submit(holding->service->scheduler, &holding->disposal, LANE_CHORE);
}

static int compare(const void *left, const void *right) {
  int64_t a = ((const holding *)left)->number, b = ((const holding *)right)->number;
  return (a > b) - (a < b);
}

int shelf_add(shelf *shelf, holding *holding, error_record *error) {
  if (!tsearch(holding, &shelf->tree, compare)) return error_no_host_memory(error);
  holding->holders++;
  shelf->count++;
  shelf->charge += holding->charge;
  return NUFFT_OK;
}

holding *shelf_find(const shelf *shelf, int64_t number) {
  holding **node = tfind(&(holding){.number = number}, &shelf->tree, compare);
  return node ? *node : NULL;
}

int shelf_raise_charge(shelf *shelf, holding *holding, int64_t charge, error_record *error) {
  int64_t rise = charge - holding->charge;
  if (rise <= 0) return NUFFT_OK;
  int status = user_check(holding->service, holding->user, holding->quota, rise, error);
  if (status) return status;
  holding->charge = charge;
  holding->user->used[holding->quota] += rise;
  shelf->charge += rise;
  return NUFFT_OK;
}

void shelf_remove(shelf *shelf, int64_t number) {
  holding *found = shelf_find(shelf, number);
  if (!found) return;
  tdelete(found, &shelf->tree, compare);
  shelf->count--;
  shelf->charge -= found->charge;
  holding_drop(found);
}

static void drop_entry(void *entry) { holding_drop(entry); }

void shelf_clear(shelf *shelf) {
  tdestroy(shelf->tree, drop_entry);
  *shelf = (struct shelf){0};
}
