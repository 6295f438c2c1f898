#include "server/scheduler.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

// One step at a time saturates a device. Copies and plans wait on the host, so two run at once.
static const lane thread_lanes[] = {LANE_COPY,        LANE_COPY,          LANE_PLAN,
                                    LANE_PLAN,        LANE_COMPUTE,       LANE_URGENT_PLAN,
                                    LANE_URGENT_PLAN, LANE_URGENT_COMPUTE};
enum { THREAD_COUNT = sizeof thread_lanes / sizeof *thread_lanes };

typedef struct queue {
  scheduler *scheduler;
  work *head, **end;
  pthread_cond_t filled;
} queue;

struct scheduler {
  pthread_mutex_t mutex; // over the queues and `stopping`
  queue queues[LANE_NONE + 1];
  bool stopping;
  int returned; // an eventfd
  int thread_count;
  pthread_t threads[THREAD_COUNT];
  long outstanding; // the socket thread's
};

static void push(queue *queue, work *item) {
  item->next = NULL;
  *queue->end = item;
  queue->end = &item->next;
}

static work *pop(queue *queue) {
  work *item = queue->head;
  if (item) queue->head = item->next;
  if (!queue->head) queue->end = &queue->head;
  return item;
}

// Takes the first item, and moves the rest of its client's work behind everyone else's.
static work *take_turn(queue *waiting) {
  work *taken = pop(waiting), *rest = waiting->head;
  work *deferred = NULL, **deferred_end = &deferred;
  waiting->head = NULL;
  waiting->end = &waiting->head;
  for (work *item; (item = rest);) {
    rest = item->next;
    if (item->client != taken->client) {
      push(waiting, item);
      continue;
    }
    item->next = NULL;
    *deferred_end = item;
    deferred_end = &item->next;
  }
  if (deferred) {
    *waiting->end = deferred;
    waiting->end = deferred_end;
  }
  return taken;
}

// Called without the mutex, so that the woken thread does not find it held.
static void wake(scheduler *scheduler, lane lane) {
  if (lane == LANE_NONE)
    eventfd_write(scheduler->returned, 1);
  else
    pthread_cond_signal(&scheduler->queues[lane].filled);
}

static void *serve_lane(void *argument) {
  queue *own = argument;
  scheduler *scheduler = own->scheduler;
  pthread_mutex_lock(&scheduler->mutex);
  while (!scheduler->stopping) {
    if (!own->head) {
      pthread_cond_wait(&own->filled, &scheduler->mutex);
      continue;
    }
    work *item = take_turn(own);
    pthread_mutex_unlock(&scheduler->mutex);
    lane next = item->step(item);
    pthread_mutex_lock(&scheduler->mutex);
    push(&scheduler->queues[next], item);
    if (&scheduler->queues[next] == own) continue;
    pthread_mutex_unlock(&scheduler->mutex);
    wake(scheduler, next);
    pthread_mutex_lock(&scheduler->mutex);
  }
  pthread_mutex_unlock(&scheduler->mutex);
  return NULL;
}

int scheduler_create(scheduler **made, job_error *error) {
  scheduler *scheduler = calloc(1, sizeof *scheduler);
  if (!scheduler) return job_fail(error, NUFFT_ERROR_MEMORY, "no host memory for the scheduler");
  pthread_mutex_init(&scheduler->mutex, NULL);
  for (queue *queue = scheduler->queues; queue <= &scheduler->queues[LANE_NONE]; queue++) {
    queue->scheduler = scheduler;
    queue->end = &queue->head;
    pthread_cond_init(&queue->filled, NULL);
  }
  scheduler->returned = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  int cause = scheduler->returned < 0 ? errno : 0;
  for (int i = 0; i < THREAD_COUNT && !cause; i++) {
    cause = pthread_create(&scheduler->threads[i], NULL, serve_lane,
                           &scheduler->queues[thread_lanes[i]]);
    if (!cause) scheduler->thread_count++;
  }
  if (cause) {
    scheduler_destroy(scheduler);
    return job_fail(error, NUFFT_ERROR_MEMORY, "cannot start the scheduler: %s", strerror(cause));
  }
  *made = scheduler;
  return NUFFT_OK;
}

void scheduler_destroy(scheduler *scheduler) {
  if (!scheduler) return;
  pthread_mutex_lock(&scheduler->mutex);
  scheduler->stopping = true;
  for (int lane = 0; lane < LANE_NONE; lane++)
    pthread_cond_broadcast(&scheduler->queues[lane].filled);
  pthread_mutex_unlock(&scheduler->mutex);
  for (int i = 0; i < scheduler->thread_count; i++) pthread_join(scheduler->threads[i], NULL);
  if (scheduler->returned >= 0) close(scheduler->returned);
  free(scheduler);
}

void scheduler_submit(scheduler *scheduler, work *work, lane lane) {
  scheduler->outstanding++;
  pthread_mutex_lock(&scheduler->mutex);
  push(&scheduler->queues[lane], work);
  pthread_mutex_unlock(&scheduler->mutex);
  wake(scheduler, lane);
}

int scheduler_descriptor(const scheduler *scheduler) { return scheduler->returned; }

work *scheduler_collect(scheduler *scheduler) {
  pthread_mutex_lock(&scheduler->mutex);
  work *item = pop(&scheduler->queues[LANE_NONE]);
  eventfd_t count = 0;
  if (!item) eventfd_read(scheduler->returned, &count);
  pthread_mutex_unlock(&scheduler->mutex);
  if (item) scheduler->outstanding--;
  return item;
}

bool scheduler_is_idle(const scheduler *scheduler) { return scheduler->outstanding == 0; }
