#include "server/monitoring/user_names.h"

#include "core/base/clock.h"
#include "core/base/thread.h"

#include <pwd.h>
#include <stdio.h>

// After this long a name is looked up again, and the old one serves meanwhile.
enum { CAPACITY = 64, FRESH_SECONDS = 600 };

typedef struct entry {
  double asked; // when its last look-up started; 0 if it is free
  uid_t uid;
  bool looking, answered;
  char name[USER_NAME_BYTES];
} entry;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static entry entries[CAPACITY];

// The entry keeps its uid while `looking` is set.
static void *look_up(void *argument) {
  entry *own = argument;
  char text[16384];
  struct passwd record, *found = NULL;
  getpwuid_r(own->uid, &record, text, sizeof text, &found);
  pthread_mutex_lock(&mutex);
  snprintf(own->name, sizeof own->name, "%s", found ? found->pw_name : "");
  own->looking = false;
  own->answered = true;
  pthread_mutex_unlock(&mutex);
  return NULL;
}

// The user's entry, which replaces the oldest if it is new. NULL if all are being looked up.
static entry *find_entry(uid_t uid) {
  entry *oldest = NULL;
  for (entry *at = entries; at < entries + CAPACITY; at++) {
    if (at->asked > 0 && at->uid == uid) return at;
    if (!at->looking && (!oldest || at->asked < oldest->asked)) oldest = at;
  }
  if (oldest) *oldest = (entry){.uid = uid};
  return oldest;
}

bool user_name_find(uid_t uid, char name[USER_NAME_BYTES]) {
  pthread_mutex_lock(&mutex);
  entry *own = find_entry(uid);
  double now = clock_seconds();
  if (own && !own->looking && (!own->answered || now - own->asked > FRESH_SECONDS)) {
    own->asked = now;
    own->looking = thread_start(look_up, own) == 0;
  }
  snprintf(name, USER_NAME_BYTES, "%s", own ? own->name : "");
  bool known = own && own->answered;
  pthread_mutex_unlock(&mutex);
  return known;
}
