// What the daemon tells systemd. notify.c uses libsystemd, and notify_absent.c serves a build that
// lacks it. Any thread may call these.
#ifndef NUFFT_SERVER_MONITORING_NOTIFY_H
#define NUFFT_SERVER_MONITORING_NOTIFY_H

// Such as "READY=1". Does nothing unless a service manager is listening.
void notify_send(const char *state);

// How soon the manager wants each "WATCHDOG=1"; 0 if it wants none.
double notify_watchdog_seconds(void);

#endif
