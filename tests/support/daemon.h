// A private nufftd on an ipc socket in a new temporary folder. The program is the one in the build
// folder that holds the test. Start it from a thread that outlives it: it ends with that thread.
#ifndef NUFFT_TESTS_DAEMON_H
#define NUFFT_TESTS_DAEMON_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct test_daemon {
  pid_t pid;
  char folder[64];
  char endpoint[96]; // for opts.server
} test_daemon;

// Returns once the daemon answers; else prints why not and returns false. `arguments` are further
// ones for nufftd, ending with NULL, or is NULL.
bool test_daemon_start(test_daemon *daemon, const char *device, const char *const *arguments);

// Sends SIGTERM, waits, and removes the folder. True if the daemon then exited with status 0.
bool test_daemon_stop(test_daemon *daemon);

#endif
