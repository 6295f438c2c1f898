// What the daemon was asked to do, from its command line.
#ifndef NUFFT_SERVER_SETTINGS_H
#define NUFFT_SERVER_SETTINGS_H

#include "server/listener.h"

enum { SETTINGS_MAX_LISTENERS = 16 };

typedef struct settings {
  bool help, version;
  bool insecure;
  const char *device; // points into argv
  int listener_count; // 0 asks for the user's default endpoint
  listener listeners[SETTINGS_MAX_LISTENERS];
} settings;

extern const char settings_usage[];

int settings_parse(int argc, char **argv, settings *settings, job_error *error);

#endif
