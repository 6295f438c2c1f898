#include "proto/context.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#ifndef O_PATH // Linux's, which needs no permission
#define O_PATH O_RDONLY
#endif

// The I/O thread and the reaper each have a poller and a mailbox.
enum { THREADS = 2, DESCRIPTORS = 2 * THREADS };

// ThreadSanitizer dies if the child of a fork joins a thread whose stack was one of its parent's.
#ifdef __SANITIZE_THREAD__
enum { CAN_JOIN = false };
#else
enum { CAN_JOIN = true };
#endif

// These two return 0 or an errno value.
static int try_descriptors(void) {
  int descriptors[DESCRIPTORS], count = 0;
  while (count < DESCRIPTORS && (descriptors[count] = open("/", O_PATH | O_CLOEXEC)) >= 0) count++;
  int cause = count < DESCRIPTORS ? errno : 0;
  while (count > 0) close(descriptors[--count]);
  return cause;
}

static void *pass_gate(void *gate) {
  pthread_mutex_lock(gate);
  pthread_mutex_unlock(gate);
  return NULL;
}

// The gate keeps them all alive at once. They take none of the program's signals.
static int try_threads(void) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&gate);
  pthread_t threads[THREADS];
  int count = 0, cause = 0;
  while (count < THREADS && !(cause = pthread_create(&threads[count], NULL, pass_gate, &gate)))
    count++;
  pthread_mutex_unlock(&gate);
  while (count > 0) pthread_join(threads[--count], NULL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  // A thread whose stack cannot be mapped gives EAGAIN, which would suggest trying again.
  return cause == EAGAIN ? ENOMEM : cause;
}

bool context_can_start(void) {
  int cause = try_descriptors();
  if (!cause && CAN_JOIN) cause = try_threads();
  if (cause) errno = cause;
  return !cause;
}
