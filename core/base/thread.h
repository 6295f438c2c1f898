// Starts the threads that a library keeps in its host program. Any thread may call it.
#ifndef NUFFT_CORE_BASE_THREAD_H
#define NUFFT_CORE_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>

// The thread is detached, and takes none of the program's signals. Returns 0 or an errno value.
static inline int thread_start(void *(*run)(void *), void *argument) {
  sigset_t all, before;
  sigfillset(&all);
  // Reading a mapped file that has shrunk raises this. If blocked, it would kill the program
  // without running its handler.
  sigdelset(&all, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  int cause = pthread_create(&thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (!cause) pthread_detach(thread);
  return cause;
}

#endif
