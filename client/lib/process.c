#include "client/lib/process.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned generation;

void process_lock(void) { pthread_mutex_lock(&mutex); }

void process_unlock(void) { pthread_mutex_unlock(&mutex); }

unsigned process_generation(void) { return generation; }

static void enter_child(void) {
  generation++;
  process_unlock();
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(process_lock, process_unlock, enter_child);
}
