#include "server/clients/resources.h"

#include <search.h>
#include <stdlib.h>

int resource_create(const resource *pattern, size_t block_bytes, void **block,
                    error_record *error) {
  int status = user_check(pattern->user, pattern->quota, pattern->charge, error);
  if (status) return status;
  resource *made = *block = calloc(1, block_bytes);
  if (!made) return error_no_host_memory(error);
  *made = *pattern;
  made->references = 1;
  made->user->used[made->quota] += made->charge;
  return NUFFT_OK;
}

void resource_release(resource *resource) {
  if (!resource || --resource->references > 0) return;
  resource->user->used[resource->quota] -= resource->charge;
  resource->next = *resource->released;
  *resource->released = resource;
}

resource *resource_free_first(resource *list) {
  resource *rest = list->next;
  list->destroy(list);
  free(list);
  return rest;
}

static int compare(const void *left, const void *right) {
  int64_t a = ((const resource *)left)->number, b = ((const resource *)right)->number;
  return (a > b) - (a < b);
}

int resource_table_add(resource_table *table, resource *resource, error_record *error) {
  if (!tsearch(resource, &table->tree, compare)) return error_no_host_memory(error);
  resource->references++;
  table->count++;
  table->charge += resource->charge;
  return NUFFT_OK;
}

resource *resource_table_find(const resource_table *table, int64_t number) {
  resource **node = tfind(&(resource){.number = number}, &table->tree, compare);
  return node ? *node : NULL;
}

int resource_table_raise_charge(resource_table *table, resource *resource, int64_t charge,
                                error_record *error) {
  int64_t rise = charge - resource->charge;
  if (rise <= 0) return NUFFT_OK;
  int status = user_check(resource->user, resource->quota, rise, error);
  if (status) return status;
  resource->charge = charge;
  resource->user->used[resource->quota] += rise;
  table->charge += rise;
  return NUFFT_OK;
}

void resource_table_remove(resource_table *table, int64_t number) {
  resource *found = resource_table_find(table, number);
  if (!found) return;
  tdelete(found, &table->tree, compare);
  table->count--;
  table->charge -= found->charge;
  resource_release(found);
}

static void release_entry(void *entry) { resource_release(entry); }

void resource_table_clear(resource_table *table) {
  tdestroy(table->tree, release_entry);
  *table = (resource_table){0};
}
