#include "core/engine/cache.h"

#include "core/base/fork_lock.h"

#include <stdlib.h>
#include <string.h>

// However small its tables, a plan holds host memory and library handles. Counting it as at least
// this much also keeps the list short enough to search in order.
enum { LEAST_ENTRY_BYTES = 64 << 10 };

// One for all caches: a forked child goes on using its parent's, through the plans it inherits.
FORK_LOCK(caches)

struct cache {
  pthread_cond_t made;
  cache_entry ring; // its `older` is the newest entry, and its `newer` the oldest
  int64_t byte_limit, bytes, entries, hits, misses, evictions;
};

static void unlink_entry(cache_entry *entry) {
  entry->newer->older = entry->older;
  entry->older->newer = entry->newer;
}

static void link_newest(cache *cache, cache_entry *entry) {
  entry->newer = &cache->ring;
  entry->older = cache->ring.older;
  entry->older->newer = entry->newer->older = entry;
}

static bool same_key(const cache_key *a, const cache_key *b) {
  return a->real == b->real && memcmp(a->integers, b->integers, sizeof a->integers) == 0;
}

static cache_entry *find(cache *cache, const cache_key *key) {
  for (cache_entry *entry = cache->ring.older; entry != &cache->ring; entry = entry->older)
    if (same_key(&entry->key, key)) return entry;
  return NULL;
}

// Destroying a value can wait for the device, so it happens outside the lock.
static bool evict_to(cache *cache, const backend_call *call, int64_t bytes) {
  cache_entry *evicted = NULL;
  lock_caches();
  for (cache_entry *entry = cache->ring.newer, *next; entry != &cache->ring && cache->bytes > bytes;
       entry = next) {
    next = entry->newer;
    if (entry->holders > 0) continue;
    unlink_entry(entry);
    cache->bytes -= entry->bytes;
    cache->entries--;
    cache->evictions++;
    entry->older = evicted;
    evicted = entry;
  }
  unlock_caches();
  bool any = evicted != NULL;
  for (cache_entry *next; evicted; evicted = next) {
    next = evicted->older;
    evicted->destroy(call, evicted->value);
    free(evicted);
  }
  return any;
}

cache *cache_create(int64_t byte_limit) {
  cache *cache = calloc(1, sizeof *cache);
  if (!cache) return NULL;
  pthread_cond_init(&cache->made, NULL);
  cache->ring.newer = cache->ring.older = &cache->ring;
  cache->byte_limit = byte_limit;
  return cache;
}

void cache_destroy(cache *cache, const backend_call *call) {
  if (!cache) return;
  cache_evict_idle(cache, call);
  pthread_cond_destroy(&cache->made);
  free(cache);
}

// Fills an entry that is already listed, with no value, so that others wait for it.
static int fill(cache *cache, const backend_call *call, const cache_maker *maker,
                cache_entry *entry) {
  void *value = NULL;
  int64_t bytes = 0;
  int status = maker->create(call, maker->recipe, &value, &bytes);
  lock_caches();
  if (status) {
    unlink_entry(entry);
  } else {
    entry->value = value;
    entry->bytes = bytes > LEAST_ENTRY_BYTES ? bytes : LEAST_ENTRY_BYTES;
    cache->bytes += entry->bytes;
    cache->entries++;
  }
  pthread_cond_broadcast(&cache->made);
  unlock_caches();
  return status;
}

int cache_acquire(cache *cache, const backend_call *call, const cache_key *key,
                  const cache_maker *maker, cache_entry **entry) {
  lock_caches();
  cache_entry *found;
  while ((found = find(cache, key)) && !found->value)
    pthread_cond_wait(&cache->made, &caches_mutex);
  bool hit = found != NULL;
  if (hit) {
    cache->hits++;
    unlink_entry(found);
  } else if ((found = malloc(sizeof *found))) {
    cache->misses++;
    *found = (cache_entry){.key = *key, .destroy = maker->destroy};
  }
  if (found) {
    found->holders++;
    link_newest(cache, found);
  }
  unlock_caches();
  if (!found) return error_no_host_memory(call->error);

  if (!hit) {
    int status = fill(cache, call, maker, found);
    if (status) {
      free(found);
      return status;
    }
    evict_to(cache, call, cache->byte_limit);
  }
  *entry = found;
  return NUFFT_OK;
}

void cache_release(cache *cache, const backend_call *call, cache_entry *entry) {
  lock_caches();
  entry->holders--;
  unlink_entry(entry);
  link_newest(cache, entry);
  unlock_caches();
  evict_to(cache, call, cache->byte_limit);
}

bool cache_evict_idle(cache *cache, const backend_call *call) { return evict_to(cache, call, 0); }

void cache_status(cache *cache, nufft_core_status *status) {
  lock_caches();
  status->cache_plans = cache->entries;
  status->cache_bytes = cache->bytes;
  status->cache_limit = cache->byte_limit;
  status->cache_hits = cache->hits;
  status->cache_misses = cache->misses;
  status->cache_evictions = cache->evictions;
  unlock_caches();
}
