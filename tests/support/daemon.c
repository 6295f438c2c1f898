#include "tests/support/daemon.h"

#include "tests/support/testing.h"

#include <nufft.h>

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// A GPU's first start may compile kernels.
enum { START_SECONDS = 300, POLL_MICROSECONDS = 5000, MAX_ARGUMENTS = 32 };

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

static void remove_folder(const test_daemon *daemon) {
  (void)nftw(daemon->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static bool answers(const test_daemon *daemon) {
  if (access(daemon->endpoint + strlen("ipc://"), F_OK) != 0) return false;
  nufft_opts opts;
  nufft_default_opts(&opts);
  opts.server = daemon->endpoint;
  nufft_status status = {.size = sizeof status};
  return nufft_get_status(&opts, &status) == NUFFT_OK;
}

bool test_daemon_start(test_daemon *daemon, const char *device, const char *const *arguments) {
  *daemon = (test_daemon){.folder = "/tmp/nufft-test-XXXXXX"};
  if (!mkdtemp(daemon->folder)) {
    perror("cannot make a folder for the daemon's socket");
    return false;
  }
  (void)snprintf(daemon->endpoint, sizeof daemon->endpoint, "ipc://%s/socket", daemon->folder);
  test_path program = test_build_path("bin/nufftd");
  const char *command[MAX_ARGUMENTS] = {program.text, "--listen", daemon->endpoint, "--device",
                                        device};
  for (int i = 5; arguments && *arguments && i < MAX_ARGUMENTS - 1; i++) command[i] = *arguments++;

  daemon->pid = fork();
  if (daemon->pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); // a test that crashes leaves no daemon behind
    execv(program.text, (char *const *)command);
    _exit(127);
  }
  for (time_t deadline = time(NULL) + START_SECONDS; !answers(daemon); usleep(POLL_MICROSECONDS)) {
    int status = 0;
    if (daemon->pid < 0 || waitpid(daemon->pid, &status, WNOHANG) != 0) {
      print_error("%s ended before it answered (wait status %#x)\n", program.text, status);
      daemon->pid = 0;
    } else if (time(NULL) > deadline) {
      print_error("%s did not answer in %d s\n", program.text, START_SECONDS);
    } else {
      continue;
    }
    test_daemon_stop(daemon);
    return false;
  }
  return true;
}

bool test_daemon_stop(test_daemon *daemon) {
  int status = -1;
  if (daemon->pid > 0 && kill(daemon->pid, SIGTERM) == 0) waitpid(daemon->pid, &status, 0);
  daemon->pid = 0;
  remove_folder(daemon);
  return status == 0;
}
