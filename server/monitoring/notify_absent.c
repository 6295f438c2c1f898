#include "server/monitoring/log.h"
#include "server/monitoring/notify.h"

#include <stdlib.h>
#include <string.h>

// Or a unit of Type=notify would time out, with nothing to say why.
void notify_send(const char *state) {
  if (getenv("NOTIFY_SOCKET") && strstr(state, "READY=1"))
    log_warning("this build cannot notify systemd; give the unit Type=exec and no WatchdogSec, or "
                "build with libsystemd and -DNUFFT_SYSTEMD=ON");
}

double notify_watchdog_seconds(void) { return 0; }
