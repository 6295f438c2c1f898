// A file's own mutex that is held across fork, so that a child finds it free and what it guards
// whole. No thread may take one of these while it holds another.
#ifndef NUFFT_CORE_BASE_FORK_LOCK_H
#define NUFFT_CORE_BASE_FORK_LOCK_H

#include <pthread.h>

// Defines NAME_mutex, lock_NAME() and unlock_NAME().
#define FORK_LOCK(name) FORK_LOCK_WITH(name, unlock_##name)

// The file defines `enter_child`, which a child runs with the mutex held, and which must unlock it.
#define FORK_LOCK_WITH(name, enter_child)                                                          \
  static void enter_child(void);                                                                   \
  static pthread_mutex_t name##_mutex = PTHREAD_MUTEX_INITIALIZER;                                 \
  static void lock_##name(void) { pthread_mutex_lock(&name##_mutex); }                             \
  static void unlock_##name(void) { pthread_mutex_unlock(&name##_mutex); }                         \
  __attribute__((constructor)) static void guard_##name(void) {                                    \
    (void)pthread_atfork(lock_##name, unlock_##name, enter_child);                                 \
  }

#endif
