// The plan cache: reference-counted values under a byte budget. Eviction is least recently used,
// and skips what is in use. Thread-safe; a slow value is made outside the lock, and once.
#ifndef NUFFT_CORE_ENGINE_CACHE_H
#define NUFFT_CORE_ENGINE_CACHE_H

#include "core/engine/backend.h"

#include <nufft_core.h>

// The first integer is the operator; the rest is its own. Keys match exactly.
typedef struct cache_key {
  int64_t integers[11];
  double real;
} cache_key;

typedef struct cache_maker {
  int (*create)(const backend_call *call, const void *recipe, void **value, int64_t *bytes);
  void (*destroy)(const backend_call *call, void *value);
  const void *recipe;
} cache_maker;

typedef struct cache cache;

// Holders read `value`; the rest is the cache's.
typedef struct cache_entry {
  void *value;
  cache_key key;
  void (*destroy)(const backend_call *call, void *value);
  int64_t bytes, holders;
  struct cache_entry *newer, *older;
} cache_entry;

// NULL if there is no memory.
cache *cache_create(int64_t byte_limit);

// Its entries must have been evicted.
void cache_destroy(cache *cache);

int cache_acquire(cache *cache, const backend_call *call, const cache_key *key,
                  const cache_maker *maker, cache_entry **entry);
void cache_release(cache *cache, const backend_call *call, cache_entry *entry);

// Evicts all that is not in use. False if there was nothing.
bool cache_evict_idle(cache *cache, const backend_call *call);

// Fills the cache_ fields.
void cache_status(cache *cache, nufft_core_status *status);

#endif
