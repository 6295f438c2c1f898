// What the daemon was asked to do, by its command line and its configuration file. Belongs to the
// main thread, which is also the socket thread.
#ifndef NUFFT_SERVER_SETTINGS_H
#define NUFFT_SERVER_SETTINGS_H

#include "proto/endpoint.h"
#include "server/keyring.h"

enum { SETTINGS_MAX_LISTENERS = 16, SETTINGS_TEXT_BYTES = 256 };

// The settings that a reload changes.
typedef struct policy {
  keyring *clients;
} policy;

typedef struct settings {
  int argc;
  char **argv;
  const char *config; // points into argv
  bool help, version;
  bool insecure;
  char device[SETTINGS_TEXT_BYTES], group[SETTINGS_TEXT_BYTES], key[SETTINGS_TEXT_BYTES];
  int64_t memory_bytes, cache_bytes; // 0 leaves them to the engine
  int endpoint_count;                // 0 asks for the user's default endpoint
  char endpoints[SETTINGS_MAX_LISTENERS][ENDPOINT_BYTES];
  policy policy;
} settings;

extern const char settings_usage[];

// The command line overrides the file. settings_clear follows even if this fails.
int settings_parse(int argc, char **argv, settings *settings, job_error *error);
void settings_clear(settings *settings);

// Reads the file again and takes its policy. After an error, nothing has changed.
int settings_reload(settings *settings, job_error *error);

#endif
