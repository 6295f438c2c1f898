#include "server/monitoring/notify.h"

#include <systemd/sd-daemon.h>

void notify_send(const char *state) { sd_notify(0, state); }

double notify_watchdog_seconds(void) {
  uint64_t microseconds = 0;
  sd_watchdog_enabled(0, &microseconds);
  return 1e-6 * (double)microseconds;
}
