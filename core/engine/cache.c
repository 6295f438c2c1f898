#include "core/engine/cache.h"

#include "core/base/fork_lock.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

// However small its tables, a plan holds host memory and library handles.
enum { LEAST_ENTRY_BYTES = 64 << 10 };

// One for all caches: a forked child goes on using its parent's, through the plans it inherits.
FORK_LOCK(caches)

// The limit does not bound the entries in use, so nothing here may walk through them.
struct cache {
  pthread_cond_t made;
  void *tree;       // every entry, by key
  cache_entry idle; // a ring of those with no holder: its `older` is the newest of them
  int64_t byte_limit, bytes, entries, hits, misses, evictions;
};

static void unlink_idle(cache_entry *entry) {
  entry->newer->older = entry->older;
  entry->older->newer = entry->newer;
}

static void link_idle(cache *cache, cache_entry *entry) {
  entry->newer = &cache->idle;
  entry->older = cache->idle.older;
  entry->older->newer = entry->newer->older = entry;
}

static int compare(const void *left, const void *right) {
  const cache_key *a = &((const cache_entry *)left)->key, *b = &((const cache_entry *)right)->key;
  int order = memcmp(a->integers, b->integers, sizeof a->integers);
  return order ? order : (a->real > b->real) - (a->real < b->real);
}

static cache_entry *find(const cache *cache, const cache_key *key) {
  cache_entry **node = tfind(&(cache_entry){.key = *key}, &cache->tree, compare);
  return node ? *node : NULL;
}

// Destroying a value can wait for the device, so it happens outside the lock.
static bool evict(cache *cache, const backend_call *call, bool all) {
  cache_entry *evicted = NULL;
  lock_caches();
  while (cache->idle.newer != &cache->idle && (all || cache->bytes > cache->byte_limit)) {
    cache_entry *oldest = cache->idle.newer;
    unlink_idle(oldest);
    tdelete(oldest, &cache->tree, compare);
    cache->bytes -= oldest->bytes;
    cache->entries--;
    cache->evictions++;
    oldest->older = evicted;
    evicted = oldest;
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
  cache->idle.newer = cache->idle.older = &cache->idle;
  cache->byte_limit = byte_limit;
  return cache;
}

void cache_destroy(cache *cache) {
  pthread_cond_destroy(&cache->made);
  free(cache);
}

// An entry with one holder and no value, so that others wait for it. NULL if there is no memory.
static cache_entry *add(cache *cache, const cache_key *key, const cache_maker *maker) {
  cache_entry *entry = malloc(sizeof *entry);
  if (!entry) return NULL;
  *entry = (cache_entry){.key = *key, .destroy = maker->destroy, .holders = 1};
  cache->misses++;
  if (tsearch(entry, &cache->tree, compare)) return entry;
  free(entry);
  return NULL;
}

static int fill(cache *cache, const backend_call *call, const cache_maker *maker,
                cache_entry *entry) {
  void *value = NULL;
  int64_t bytes = 0;
  int status = maker->create(call, maker->recipe, &value, &bytes);
  lock_caches();
  if (status) {
    tdelete(entry, &cache->tree, compare);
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
    if (found->holders++ == 0) unlink_idle(found);
  } else {
    found = add(cache, key, maker);
  }
  unlock_caches();
  if (!found) return error_no_host_memory(call->error);

  if (!hit) {
    int status = fill(cache, call, maker, found);
    if (status) {
      free(found);
      return status;
    }
    evict(cache, call, false);
  }
  *entry = found;
  return NUFFT_OK;
}

void cache_release(cache *cache, const backend_call *call, cache_entry *entry) {
  lock_caches();
  if (--entry->holders == 0) link_idle(cache, entry);
  unlock_caches();
  evict(cache, call, false);
}

bool cache_evict_idle(cache *cache, const backend_call *call) { return evict(cache, call, true); }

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
