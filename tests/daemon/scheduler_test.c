// The scheduler's turns, with work that only records its steps.
#include "server/scheduler.h"
#include "tests/support/testing.h"

#include <poll.h>
#include <semaphore.h>

typedef struct item {
  work work;
  char letter;
  int steps;
} item;

static sem_t gate;
static char order[16];
static int order_length;

static lane wait_at_gate(work *work) {
  (void)work;
  sem_wait(&gate);
  return LANE_NONE;
}

static lane record(work *work) {
  item *own = (item *)work;
  order[order_length++] = own->letter;
  return --own->steps ? LANE_COMPUTE : LANE_NONE;
}

static work *await_work(scheduler *scheduler) {
  struct pollfd returned = {.fd = scheduler_descriptor(scheduler), .events = POLLIN};
  work *work = NULL;
  while (!(work = scheduler_collect(scheduler))) assert_int_equal(poll(&returned, 1, 60000), 1);
  return work;
}

static void clients_take_turns_and_urgent_work_overtakes(void **state) {
  (void)state;
  scheduler *scheduler = NULL;
  job_error error;
  sem_init(&gate, 0, 0);
  assert_int_equal(scheduler_create(&scheduler, &error), 0);
  const char clients[3] = {0};
  work blocker = {.step = wait_at_gate};
  item items[] = {{{NULL, &clients[0], record}, 'a', 1},
                  {{NULL, &clients[0], record}, 'a', 1},
                  {{NULL, &clients[0], record}, 'a', 2},
                  {{NULL, &clients[1], record}, 'b', 1},
                  {{NULL, &clients[1], record}, 'b', 1}};
  item urgent = {{NULL, &clients[2], record}, 'u', 1};
  scheduler_submit(scheduler, &blocker, LANE_COMPUTE);
  for (int i = 0; i < TEST_COUNT(items); i++)
    scheduler_submit(scheduler, &items[i].work, LANE_COMPUTE);
  scheduler_submit(scheduler, &urgent.work, LANE_URGENT_COMPUTE);
  assert_ptr_equal(await_work(scheduler), &urgent);
  sem_post(&gate);
  while (!scheduler_is_idle(scheduler)) await_work(scheduler);
  assert_string_equal(order, "uababaa");
  scheduler_destroy(scheduler);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(clients_take_turns_and_urgent_work_overtakes)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
